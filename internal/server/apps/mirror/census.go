package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Metadata comes as protobuf, and an error as JSON.
	acceptMetadata = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	protobufMagic  = "k8s\x00"
)

// Field numbers of runtime.Unknown, PartialObjectMetadataList, PartialObjectMetadata and ObjectMeta.
const (
	envelopeContent         protowire.Number = 2
	listMetadata, listItems protowire.Number = 1, 2
	itemMetadata            protowire.Number = 1
	metadataResourceVersion protowire.Number = 6
)

// census sums up the releases that the host holds at one revision.
type census struct {
	revision, newest uint64
	count            int
}

func (h *Host) census(ctx context.Context, namespace string, options metav1.ListOptions) (census, error) {
	var c census
	var body bytes.Buffer
	for options.Limit = metadataPage; ; {
		stream, err := h.collection(namespace, options).SetHeader("Accept", acceptMetadata).Stream(ctx)
		if err != nil {
			return census{}, err
		}
		body.Reset()
		_, err = body.ReadFrom(stream)
		if _ = stream.Close(); err != nil {
			return census{}, err
		}
		next, err := c.add(body.Bytes())
		if err != nil {
			return census{}, fmt.Errorf("reading a list of HelmReleases' metadata: %w", err)
		}
		if next == "" {
			return c, nil
		}
		options.Continue, options.ResourceVersion, options.ResourceVersionMatch = next, "", ""
	}
}

// revision returns the host's current revision, from a list that can hold nothing.
func (h *Host) revision(ctx context.Context) (uint64, error) {
	c, err := h.census(ctx, metav1.NamespaceDefault, metav1.ListOptions{FieldSelector: "metadata.name=-"})
	return c.revision, err
}

// add counts a page of metadata, and returns its continue token. It steps over all but the
// resourceVersions: decoding the rest took a quarter of the server's time for a large list.
func (c *census) add(page []byte) (next string, err error) {
	envelope, ok := bytes.CutPrefix(page, []byte(protobufMagic))
	if !ok {
		return "", errors.New("it is not protobuf")
	}
	var meta metav1.ListMeta
	err = eachField(envelope, envelopeContent, func(list []byte) error {
		return errors.Join(eachField(list, listMetadata, meta.Unmarshal), eachField(list, listItems, c.addItem))
	})
	if c.revision = parseRevision(meta.ResourceVersion); err == nil && c.revision == 0 {
		err = errors.New("it has no resourceVersion")
	}
	return meta.Continue, err
}

func (c *census) addItem(item []byte) error {
	c.count++
	return eachField(item, itemMetadata, func(metadata []byte) error {
		return eachField(metadata, metadataResourceVersion, func(version []byte) error {
			c.newest = max(c.newest, parseRevision(string(version)))
			return nil
		})
	})
}

// eachField visits each value of one field of a message, which holds a string or another message.
func eachField(message []byte, wanted protowire.Number, visit func([]byte) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if number == wanted && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			if err := visit(value); err != nil {
				return err
			}
		}
		message = message[length:]
	}
	return nil
}
