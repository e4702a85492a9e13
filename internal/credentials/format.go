package credentials

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Printer writes details in one format.
type Printer func(io.Writer, *Details) error

// NewPrinter returns the printer for table, env or json.
func NewPrinter(format string) (Printer, error) {
	if printer, ok := map[string]Printer{"table": printTable, "env": printEnv, "json": printJSON}[format]; ok {
		return printer, nil
	}
	return nil, fmt.Errorf("unknown output format %q; use table, env or json", format)
}

func printJSON(w io.Writer, d *Details) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(d)
}

// entry is one value of an exposed object.
type entry struct{ key, value string }

// entries returns a Secret's values by key. One that is not text is in base64, and its key says so.
func (s Secret) entries() (entries []entry) {
	for _, key := range slices.Sorted(maps.Keys(s.Data)) {
		entries = append(entries, entry{key, s.Data[key]})
	}
	for _, key := range slices.Sorted(maps.Keys(s.BinaryData)) {
		entries = append(entries, entry{key + " (base64)", base64.StdEncoding.EncodeToString(s.BinaryData[key])})
	}
	return entries
}

func printTable(w io.Writer, d *Details) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	row := func(source, key, value string) {
		for line := range strings.SplitSeq(strings.TrimSuffix(value, "\n"), "\n") {
			// A value must not be able to send escape sequences to the terminal.
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				line = strconv.Quote(line)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", source, key, line)
			source, key = "", ""
		}
	}
	row("SOURCE", "KEY", "VALUE")
	for _, service := range d.Services {
		for _, host := range append([]string{service.Host}, service.External...) {
			if len(service.Ports) == 0 {
				row("service/"+service.Name, "host", host)
			}
			for _, port := range service.Ports {
				key := strings.TrimPrefix(port.Name+"/"+strings.ToLower(port.Protocol), "/")
				row("service/"+service.Name, key, net.JoinHostPort(host, fmt.Sprint(port.Port)))
			}
		}
	}
	for _, ingress := range d.Ingresses {
		for _, url := range ingress.URLs {
			row("ingress/"+ingress.Name, "url", url)
		}
	}
	for _, secret := range d.Secrets {
		for _, e := range secret.entries() {
			row("secret/"+secret.Name, e.key, e.value)
		}
	}
	return table.Flush()
}

var (
	notInName  = regexp.MustCompile(`[^A-Z0-9]+`)
	plainValue = regexp.MustCompile(`^[A-Za-z0-9_./:@%+,-]+$`)
)

// printEnv writes assignments that a POSIX shell can evaluate. Each name starts with the kind, so that
// no key of a Secret can set a variable such as PATH.
func printEnv(w io.Writer, d *Details) error {
	var out strings.Builder
	taken := map[string]bool{}
	set := func(object, key, value string) {
		stem := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(d.Kind+"_"+object+"_"+key), "_"), "_")
		name := stem
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", stem, n)
		}
		taken[name] = true
		if !plainValue.MatchString(value) {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		fmt.Fprintf(&out, "%s=%s\n", name, value)
	}
	for _, secret := range d.Secrets {
		object := ""
		if len(d.Secrets) > 1 {
			object = d.shorten(secret.Name)
		}
		for _, e := range secret.entries() {
			set(object, e.key, e.value)
		}
	}
	for _, service := range d.Services {
		object := d.shorten(service.Name) + "_service"
		set(object, "host", service.Host)
		for i, port := range service.Ports {
			if i == 0 {
				port.Name = ""
			}
			set(object, "port_"+port.Name, fmt.Sprint(port.Port))
		}
		for _, address := range service.External {
			set(object, "external", address)
		}
	}
	for _, ingress := range d.Ingresses {
		for _, url := range ingress.URLs {
			set(d.shorten(ingress.Name), "url", url)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// shorten drops the kind and the application's name from the start of an object's name.
func (d *Details) shorten(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name+"-", strings.ToLower(d.Kind)+"-"), d.Name+"-")
}
