package userns

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var (
	root = account{name: "root"}
	dev  = account{name: "dev", uid: 1000, gid: 1000}
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMappings(t *testing.T) {
	const devs = "[{0 1000 1} {1 100000 65535}]"
	for _, c := range []struct {
		who        account
		file, want string
	}{
		{dev, "dev:100000:65536\n", devs},
		{dev, "1000:100000:65536", devs},
		{dev, "# ours\r\n\r\ndevelop:5:65536\r\ndev:70000:10\r\ndev:100000:65536\r\n", devs},
		{dev, "", "sudo usermod --add-subuids 100000-165535 dev"},
		{dev, "other:100000:65536\ndev:165536:1000\n", "sudo usermod --add-subuids 166536-232071 dev"},
		// The machine's root is in no mapping, whatever the file says.
		{root, "", "[{0 1879048192 65536}]"},
		{root, "root:0:4294967295\ndev:100000:65536\n", "[{0 1879048192 65536}]"},
		{root, "dev:1879000000:65536\n", "gives dev the IDs from 1879048192 on"},
	} {
		spans, err := c.who.mapping(write(t, filepath.Join(t.TempDir(), "subuid"), c.file), "--add-subuids", c.who.uid)
		if got := fmt.Sprint(spans, err); !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.who.name, c.file, got, c.want)
		}
	}
}

func TestSwitchesAreNamedWithTheirRemedy(t *testing.T) {
	for _, c := range []struct {
		who                 account
		sysctl, value, want string
	}{
		{dev, "user/max_user_namespaces", "0\n", "sudo sysctl -w user.max_user_namespaces=15000"},
		{root, "user/max_user_namespaces", "0\n", "sudo sysctl -w user.max_user_namespaces=15000"},
		{dev, "user/max_user_namespaces", "100\n", "<nil>"},
		{dev, "kernel/unprivileged_userns_clone", "0\n", "sudo sysctl -w kernel.unprivileged_userns_clone=1"},
		{dev, "kernel/apparmor_restrict_unprivileged_userns", "1\n", "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"},
		{dev, "kernel/apparmor_restrict_unprivileged_userns", "0\n", "<nil>"},
		{root, "kernel/apparmor_restrict_unprivileged_userns", "1\n", "<nil>"},
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, c.sysctl), c.value)
		if got := fmt.Sprint(c.who.checkSwitches(dir)); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s with %s=%q: got %s, want %s", c.who.name, c.sysctl, c.value, got, c.want)
		}
	}
}
