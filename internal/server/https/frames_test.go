package https

import (
	"bytes"
	"testing"

	"golang.org/x/net/http2"
)

// FuzzFrameTracker has a framer write frames, cuts them into pieces, and asks after each piece.
func FuzzFrameTracker(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 200, 201, 202}, uint8(0))
	f.Add([]byte{2, 2, 0, 0, 31}, uint8(4))
	f.Add([]byte{255, 254, 253}, uint8(255))
	f.Fuzz(func(t *testing.T, frames []byte, piece uint8) {
		var stream bytes.Buffer
		framer, gaps := http2.NewFramer(&stream, nil), map[int]bool{}
		for _, size := range frames {
			payload := bytes.Repeat([]byte{size}, int(size)*3)
			switch size % 3 {
			case 0:
				must(t, framer.WriteData(1, false, payload))
			case 1:
				must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: payload, EndHeaders: true}))
			case 2:
				must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: payload}))
				must(t, framer.WriteContinuation(1, false, payload))
				must(t, framer.WriteContinuation(1, true, nil))
			}
			gaps[stream.Len()] = true
		}
		var tracker frameTracker
		for written := 0; ; {
			if tracker.canInsert() != gaps[written] {
				t.Fatalf("after %d bytes, canInsert is %v", written, tracker.canInsert())
			}
			next := stream.Next(int(piece) + 1)
			if len(next) == 0 {
				return
			}
			tracker.advance(next)
			written += len(next)
		}
	})
}
