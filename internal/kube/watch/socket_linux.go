package watch

import (
	"cmp"
	"net"
	"syscall"
)

// setLowWaterMark sets SO_RCVLOWAT on a TCP connection. Linux also lets the socket's buffer grow to hold that much.
func setLowWaterMark(conn net.Conn, bytes int) error {
	socket, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	var setErr error
	err = socket.Control(func(fd uintptr) {
		setErr = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
	})
	return cmp.Or(err, setErr)
}
