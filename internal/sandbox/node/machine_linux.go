package node

import (
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// setUpMounts gives the node its own /proc, /run, /tmp, /var/lib and /var/log. The rest is the machine's.
// The working directory must be the node's, whose absolute path this root may have no right to follow.
func setUpMounts() error {
	mounts := []struct {
		source, target, kind string
		flags                uintptr
		options              string
	}{
		// Nothing reaches the machine's own table: the kernel allows no propagation out of a user namespace.
		{target: "/", flags: unix.MS_REC | unix.MS_SHARED},
		{source: "proc", target: "/proc", kind: "proc", flags: unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC},
		{source: "tmpfs", target: "/run", kind: "tmpfs", options: "mode=755"},
		{source: ".", target: home, flags: unix.MS_BIND},
		{source: libDir, target: "/var/lib", flags: unix.MS_BIND},
		{source: logDir, target: "/var/log", flags: unix.MS_BIND},
		{source: "tmpfs", target: "/tmp", kind: "tmpfs"},
	}
	for _, m := range mounts {
		err := os.MkdirAll(m.target, 0o755)
		if err == nil {
			err = unix.Mount(m.source, m.target, m.kind, m.flags, m.options)
		}
		if err != nil {
			return fmt.Errorf("mounting %s: %w", m.target, err)
		}
	}
	// systemd lets a user write some cgroups, and runc would make its own there.
	if err := unix.MountSetattr(unix.AT_FDCWD, "/sys/fs/cgroup", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("making /sys/fs/cgroup read-only: %w", err)
	}
	return os.Chdir("/")
}

// setUpNetwork gives the node its name and address. Each pod adds a link and a route of its own.
func setUpNetwork() error {
	// Both ends of this link stay inside. With the address on lo, a Service without endpoints would not refuse, but hang.
	link := &netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: "eth0"}, PeerName: "nowhere"}
	if err := netlink.LinkAdd(link); err != nil {
		return fmt.Errorf("making a veth link: %w", err)
	}
	for _, name := range []string{"lo", link.Name, link.PeerName} {
		if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: name}}); err != nil {
			return err
		}
	}
	address := net.ParseIP(Address)
	_, services, _ := net.ParseCIDR(ServiceRange)
	return errors.Join(
		unix.Sethostname([]byte(Name)),
		netlink.AddrAdd(link, &netlink.Addr{IPNet: netlink.NewIPNet(address)}),
		// A packet needs some route before kube-proxy's rules see it and give it its real destination.
		netlink.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: services, Src: address}),
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0), // of this network namespace
	)
}
