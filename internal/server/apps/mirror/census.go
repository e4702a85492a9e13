package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"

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

// A census sums up the releases that the cluster holds at one revision. It is read from a LIST of their metadata.
type census struct {
	revision uint64
	// newest is the highest of the releases' own revisions.
	newest uint64
	count  int
	// fingerprint differs between two sets of releases unless they have the same revisions.
	fingerprint uint64
}

var fingerprintSeed = maphash.MakeSeed()

func (c *census) include(revision uint64) {
	c.count++
	c.newest = max(c.newest, revision)
	c.fingerprint += maphash.Comparable(fingerprintSeed, revision)
}

func (c *Client) census(ctx context.Context, namespace string, options metav1.ListOptions) (census, error) {
	var sum census
	var body bytes.Buffer
	for options.Limit = metadataPage; ; {
		stream, err := c.collection(namespace, options).SetHeader("Accept", acceptMetadata).Stream(ctx)
		if err != nil {
			return census{}, err
		}
		body.Reset()
		_, err = body.ReadFrom(stream)
		_ = stream.Close()
		if err != nil {
			return census{}, err
		}
		next, err := sum.add(body.Bytes())
		if err != nil {
			return census{}, fmt.Errorf("reading a list of HelmReleases' metadata: %w", err)
		}
		if next == "" {
			return sum, nil
		}
		options.Continue, options.ResourceVersion, options.ResourceVersionMatch = next, "", ""
	}
}

// revision returns the cluster's current revision, from a list that can hold nothing.
func (c *Client) revision(ctx context.Context) (uint64, error) {
	sum, err := c.census(ctx, metav1.NamespaceDefault, metav1.ListOptions{FieldSelector: "metadata.name=-"})
	return sum.revision, err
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
	return eachField(item, itemMetadata, func(metadata []byte) error {
		return eachField(metadata, metadataResourceVersion, func(version []byte) error {
			c.include(parseRevision(string(version)))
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
