package quantity

import (
	"fmt"
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"github.com/shopspring/decimal"
	"k8s.io/apimachinery/pkg/api/resource"
)

var accepted = map[Dimension]map[string]string{
	Bytes: {
		"20 GB": "20G", "20gb": "20G", "20G": "20G", "20Gi": "20Gi", "20gi": "20Gi", "1.5 GiB": "1.5Gi", "1,5 GiB": "1.5Gi", "1.1Gi": "1.1Gi",
		"512 MB": "512M", "512mb": "512M", "512M": "512M", "512mi": "512Mi", " 2\u00a0TB ": "2T", "64 KB": "64k", "64k": "64k", "64 KiB": "64Ki",
		"3 gigabytes": "3G", "1 Gibibyte": "1Gi", "4096 bytes": "4096", "0": "0", ".5Gi": "0.5Gi", "010Gi": "10Gi", "1.125Gi": "1.125Gi",
	},
	Cores: {
		"2": "2", "2 cores": "2", "1 Core": "1", "4 vCPU": "4", "0,5": "0.5", "0.5": "0.5", "0,500": "0.5", ",25": "0.25",
		"500m": "500m", "500 m": "500m", "250 millicores": "250m", "1.50": "1.5",
	},
}

var refused = map[Dimension]map[string]string{
	Bytes: {
		"512m": "thousandth of a byte", "512 m": "thousandth of a byte", "20": "needs a unit", "20g": "20 GiB or 20 GB", "64K": "64 KiB or 64 kB",
		"1,024 MB": "1024 or 1.024", "1.500 MB": "1500 or 1.5", "1,000,000 B": "must be a size", "1 000 MB": "must be a size", "-1Gi": "must be a size",
		"1e9": "must be a size", "2 cores": "must be a size", "20 Gbit": "must be a size", "lots": "must be a size", "": "must be a size",
		"0.5 B": "whole number of bytes", "0.0001Ki": "whole number of bytes", "9999 PiB": "too large",
	},
	Cores: {
		"500M": "number of cores", "2 GB": "number of cores", "two": "number of cores", "1/2": "number of cores", "50%": "number of cores",
		"1,500": "1500 or 1.5", "0.0001": "finer than 1m", "0.5m": "finer than 1m",
	},
}

func TestParse(t *testing.T) {
	for dimension, cases := range accepted {
		for text, want := range cases {
			if got, err := Parse(dimension, text); err != nil || got.String() != want {
				t.Errorf("%q of %s: %s, %v; want %s", text, dimension, got, err, want)
			}
		}
	}
	for dimension, cases := range refused {
		for text, want := range cases {
			if got, err := Parse(dimension, text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q of %s: %s, %v; want an error with %q", text, dimension, got, err, want)
			}
		}
	}
}

func TestEachSpellingOfASizeHasItsValue(t *testing.T) {
	units := []struct {
		word  string
		bytes int64
	}{{"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"Ti", 1 << 40}}
	property := func(whole uint16, pick uint8, comma, space, lower bool) bool {
		u, separator, gap := units[int(pick)%len(units)], ".", ""
		if comma {
			separator = ","
		}
		if space {
			gap = " "
		}
		if lower {
			u.word = strings.ToLower(u.word)
		}
		amount, err := Parse(Bytes, fmt.Sprintf("%d%s5%s%s", whole, separator, gap, u.word))
		return err == nil && new(resource.MustParse(amount.String())).Value() == int64(whole)*u.bytes+u.bytes/2
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

// What is accepted has the same value for Kubernetes, both as it is spelled and, if Kubernetes reads that, as it was written.
func FuzzParse(f *testing.F) {
	for _, table := range []map[Dimension]map[string]string{accepted, refused} {
		for dimension, cases := range table {
			for text := range cases {
				f.Add(text, dimension == Cores)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string, isCores bool) {
		dimension := Bytes
		if isCores {
			dimension = Cores
		}
		amount, err := Parse(dimension, text)
		if err != nil {
			return
		}
		stored, err := resource.ParseQuantity(amount.String())
		if err != nil || !decimal.RequireFromString(stored.AsDec().String()).Equal(amount.Value()) {
			t.Fatalf("%q is spelled %s, which Kubernetes reads as %s and not %s: %v", text, amount, &stored, amount.Value(), err)
		}
		if direct, err := resource.ParseQuantity(text); err == nil && direct.Cmp(stored) != 0 {
			t.Fatalf("%q is %s here, and %s to Kubernetes", text, &stored, &direct)
		}
		if dimension == Bytes && !amount.Value().IsZero() && amount.Value().LessThan(one.size) {
			t.Fatalf("%q is less than a byte", text)
		}
	})
}
