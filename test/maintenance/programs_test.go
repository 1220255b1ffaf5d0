package maintenance

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// askProgram is each program of a host. It has the test answer for it. If the answer is a signal,
// or the test has ended, it ends the step's command by way of its timeout.
const askProgram = `#!/bin/bash
status=TERM
if exec 3<>"/dev/tcp/127.0.0.1/$STANDIN_PORT"; then
	echo "${STANDIN_SESSION:-0} ${STANDIN_DEADLINE:-0} ${0##*/} $*" >&3
	read -r status <&3 || status=TERM
fi
case $status in
[0-9]*) while IFS= read -r line; do printf '%s\n' "$line"; done <&3; exit "$status" ;;
*) kill -s "$status" "${STANDIN_TIMER:-$$}"; exit 1 ;;
esac
`

// timeoutProgram runs the real timeout, which takes SIGALRM for the end of its time.
const timeoutProgram = `#!/bin/sh
STANDIN_DEADLINE=$(deadline "$1") STANDIN_TIMER=$$ exec /usr/bin/timeout "$@"
`

// sleepProgram leaves the script's progress line to real time.
const sleepProgram = `#!/bin/sh
[ "$1" != 30 ] || exec /bin/sleep 30
exec pass "$1"
`

// flockProgram runs the real flock, and tells the test if it has to wait. No command exits with 199.
const flockProgram = `#!/bin/sh
/usr/bin/flock --nonblock --conflict-exit-code 199 "$@"
status=$?
[ "$status" -eq 199 ] || exit "$status"
queue && exec /usr/bin/flock "$@"
`

// sshProgram runs a command that, as without a terminal, goes on when its session has dropped.
const sshProgram = `#!/bin/sh
setsid sh -c '
	session=$(login "$1") || exit 255
	export STANDIN_SESSION="${session% *}" HOME="$HOME/../$1"
	{ sh -c "$2"; status=$?; hangup || exit 255; exit $status; } &
	[ "${session#* }" != drops ] || exit 255
	wait $!
' sshd "$@" &
wait $!
`

// sshFault is how a session goes wrong.
type sshFault string

const (
	noFault       sshFault = "none"
	refused       sshFault = "refused"
	dropsAtOnce   sshFault = "drops"
	dropsAtItsEnd sshFault = "drops-late"
)

// session is an ssh session.
type session struct {
	host  string
	boot  int
	fault sshFault
	ended bool
	// orphan says that nobody waits for its command. That command then does not move the clock, so it is
	// still under way when the next one begins, however slow the machine is.
	orphan bool
	// wakers end the waits of an orphan for the clock.
	wakers []context.CancelFunc
	// hurried makes each of its sleeps long. A wait for what an undo has taken back ends only at its timeout.
	hurried bool
}

// adopt lets the session's command move the clock again, since someone now waits for it.
func (s *session) adopt() {
	for _, wake := range s.wakers {
		wake()
	}
	s.orphan, s.wakers = false, nil
}

// installPrograms fills a folder that comes first on the PATH, so that no real ssh or reboot is within reach.
func (h *hosts) installPrograms() {
	t := h.t
	h.dir = t.TempDir()
	bin := filepath.Join(h.dir, "bin")
	for _, folder := range []string{"bin", "laptop"} {
		rig.Must(t, os.Mkdir(filepath.Join(h.dir, folder), 0o700))
	}
	for host := range h.machines {
		rig.Must(t, os.Mkdir(filepath.Join(h.dir, host), 0o700))
	}
	install := func(text string, names ...string) {
		// A fork must not hold a program open for writing while it is run.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		for _, name := range names {
			rig.Must(t, os.WriteFile(filepath.Join(bin, name), []byte(text), 0o700))
		}
	}
	install(askProgram, "login", "hangup", "queue", "deadline", "pass", "date", "hostname")
	install(askProgram, "qm", "pct", "pvesh", "pvecm", "ha-manager", "ceph", "systemctl", "systemd-run", "sysctl", "reboot", "apt-get")
	install(timeoutProgram, "timeout")
	install(sleepProgram, "sleep")
	install(flockProgram, "flock")
	install(sshProgram, "ssh")
	rig.Must(t, os.Symlink(rig.Tool(t, "kubectl"), filepath.Join(bin, "kubectl")))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	var answering sync.WaitGroup
	answering.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			answering.Go(func() { h.serve(conn) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		answering.Wait()
	})
	h.env = []string{
		"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + filepath.Join(h.dir, "laptop"), "PVESTACK_SSH=" + filepath.Join(bin, "ssh"),
		fmt.Sprint("STANDIN_PORT=", listener.Addr().(*net.TCPAddr).Port),
	}
}

func (h *hosts) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(h.t.Context(), func() { _ = conn.SetReadDeadline(time.Now()) })() // it fails only once it is closed
	request, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return // the program was killed
	}
	fields := strings.Fields(request)
	number, _ := strconv.Atoi(fields[0])
	deadline, _ := strconv.Atoi(fields[1])
	var from *session // nil for the machine that the script runs on
	var r reply
	var end int
	var held, due <-chan struct{}
	h.locked(func() {
		if number > 0 {
			from = h.sessions[number-1]
		}
		if h.onCommand != nil {
			h.onCommand(strings.Join(fields[2:], " "))
		}
		r = h.answer(from, fields[2], fields[3:])
		end = h.now + r.takes
		if from != nil && from.orphan && r.takes > 0 {
			waiting, wake := context.WithCancel(h.t.Context())
			h.after(r.takes, wake)
			from.wakers, due = append(from.wakers, wake), waiting.Done()
		}
		held, h.hold = h.hold, nil
	})
	if held != nil {
		<-held
	}
	if due != nil {
		<-due
	}
	status := strconv.Itoa(r.status)
	h.locked(func() {
		h.advanceTo(end)
		switch {
		case h.hasGoneDown(from) && fields[2] != "hangup":
			status = "TERM"
		case deadline > 0 && h.now >= deadline:
			status = "ALRM"
		}
	})
	fmt.Fprintf(conn, "%s\n%s", status, r.output)
}

func (h *hosts) hasGoneDown(s *session) bool { return s != nil && s.boot != h.machines[s.host].boots }

func (h *hosts) answer(from *session, program string, args []string) reply {
	switch {
	case program == "login":
		return h.login(args[0])
	case program == "hangup":
		from.ended = true
		if h.hasGoneDown(from) || from.fault == dropsAtItsEnd {
			return died()
		}
		return reply{}
	case h.hasGoneDown(from):
		return died()
	case program == "queue":
		for _, s := range h.sessions {
			if s.host == from.host && !from.orphan {
				s.adopt()
			}
		}
		return reply{}
	case program == "date":
		return printed("%d", h.now)
	case program == "deadline":
		limit, _ := time.ParseDuration(args[0]) // the real timeout refuses a bad one
		return printed("%d", h.now+int(limit.Seconds()))
	case program == "pass":
		seconds, _ := strconv.Atoi(args[0])
		if from != nil && from.hurried {
			seconds = 120
		}
		return reply{takes: seconds}
	case from != nil:
		return h.run(from.host, program, args)
	case program == "hostname":
		return printed("%s", h.ownName)
	}
	h.harm("%s runs only on a host", program)
	return died()
}

func (h *hosts) login(host string) reply {
	s := &session{host: host, fault: noFault}
	if h.sshFault != nil {
		s.fault = h.sshFault()
	}
	m := h.machines[host]
	if m == nil || m.state == "off" || s.fault == refused {
		return died()
	}
	s.boot = m.boots
	s.orphan = s.fault == dropsAtOnce
	h.sessions = append(h.sessions, s)
	return printed("%d %s", len(h.sessions), s.fault)
}

func (h *hosts) orphanSessions() {
	for _, s := range h.sessions {
		s.orphan = true
	}
}

func (h *hosts) awaitLogouts() {
	h.t.Helper()
	rig.Eventually(h.t, time.Minute, func() (err error) {
		h.locked(func() {
			for _, s := range h.sessions {
				s.hurried = true
				s.adopt()
			}
			if i := slices.IndexFunc(h.sessions, func(s *session) bool { return !s.ended }); i >= 0 {
				err = fmt.Errorf("a command still runs on %s", h.sessions[i].host)
			}
		})
		return err
	})
}
