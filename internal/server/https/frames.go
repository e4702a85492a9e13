package https

import (
	"bytes"

	"golang.org/x/net/http2"
)

const frameHeaderSize = 9

// frameTracker follows a stream of HTTP/2 frames that is written in arbitrary pieces.
type frameTracker struct {
	// header is the part of the next frame's header that has been seen.
	header []byte
	// payloadLeft is how much of the current frame is still to come.
	payloadLeft int
	// mayFollow is true if another frame may come after the current one. None may come before the server's
	// first, or between the frames that carry one set of headers.
	mayFollow bool
}

func (t *frameTracker) advance(p []byte) {
	for len(p) > 0 {
		if t.payloadLeft > 0 {
			n := min(t.payloadLeft, len(p))
			t.payloadLeft, p = t.payloadLeft-n, p[n:]
			continue
		}
		n := min(frameHeaderSize-len(t.header), len(p))
		t.header, p = append(t.header, p[:n]...), p[n:]
		if len(t.header) < frameHeaderSize {
			return
		}
		frame, _ := http2.ReadFrameHeader(bytes.NewReader(t.header)) // fails only on too few bytes
		carriesHeaders := frame.Type == http2.FrameHeaders || frame.Type == http2.FrameContinuation || frame.Type == http2.FramePushPromise
		t.header, t.payloadLeft = t.header[:0], int(frame.Length)
		t.mayFollow = !carriesHeaders || frame.Flags.Has(http2.FlagHeadersEndHeaders)
	}
}

// canInsert reports whether a frame may be written now.
func (t *frameTracker) canInsert() bool {
	return t.mayFollow && t.payloadLeft == 0 && len(t.header) == 0
}
