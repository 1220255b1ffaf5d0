//go:build !linux

package watch

import (
	"errors"
	"net"
)

// setLowWaterMark fails, so that changes are not batched. Other systems may give the socket too small a buffer for that.
func setLowWaterMark(net.Conn, int) error { return errors.ErrUnsupported }
