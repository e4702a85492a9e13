//go:build !linux

package backup

func unmapBinary() {}
