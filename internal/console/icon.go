package console

// showIcon serves an image that may hold script. None runs in an img element; opened by itself, it is
// a download, and sandboxed besides.
func (v *visit) showIcon() error {
	image := v.kind.Image
	if image == nil {
		return errNoPage
	}
	header := v.w.Header()
	header.Set("Content-Type", image.ContentType)
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
	header.Set("Content-Disposition", "attachment")
	header.Set("Cache-Control", "private, max-age=86400")
	_, _ = v.w.Write(image.Content) // the browser has gone
	return nil
}
