package mirror

import (
	"bytes"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// FuzzCensus reads pages that Kubernetes' own encoder wrote, whole and cut short, and any other bytes.
func FuzzCensus(f *testing.F) {
	f.Add(uint8(0), uint64(7), "", []byte(protobufMagic))
	f.Add(uint8(3), uint64(1)<<62, "token", []byte("\x32\x0299"))
	f.Add(uint8(200), uint64(1), "\x00", []byte(`{"kind":"Status"}`))
	f.Fuzz(func(t *testing.T, items uint8, newest uint64, token string, noise []byte) {
		_, _ = new(census).add(noise)
		_, _ = new(census).add(append([]byte(protobufMagic), noise...))

		list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "42", Continue: token}}
		want := census{revision: 42}
		for i := range uint64(items) {
			revision := newest >> (i * 7 % 5)
			want.include(revision)
			list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
				Name: string(noise), Generation: 9, ResourceVersion: formatRevision(revision), Annotations: map[string]string{token: string(noise)},
			}})
		}
		var page bytes.Buffer
		if err := protobuf.NewSerializer(nil, nil).Encode(list, &page); err != nil {
			t.Fatal(err)
		}
		// The envelope ends in empty fields, so a cut must either fail or lose nothing.
		for size := page.Len(); size >= 0; size -= 1 + (page.Len()-size)/8 {
			var got census
			next, err := got.add(page.Bytes()[:size])
			if (err != nil && size == page.Len()) || (err == nil && (got != want || next != token)) {
				t.Fatalf("%d of %d bytes give %+v, %q, %v; want %+v", size, page.Len(), got, next, err, want)
			}
		}
	})
}
