package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
)

// gateFlags are those with which a plan's steps ask whether a round has gone as planned.
type gateFlags struct {
	onlyGuests  vmidSet
	bootedAfter bootTimes
}

func (g *gateFlags) register(command *kingpin.CmdClause) {
	command.Flag("only-guests", "With --host, answer no if any guest but these runs there: VMIDs with commas, or none.").
		PlaceHolder("VMIDS").SetValue(&g.onlyGuests)
	command.Flag("booted-after", "With --whole, count this host as missing until it has booted after this time, in RFC 3339.").
		PlaceHolder("HOST=TIME").SetValue(&g.bootedAfter)
}

// vmidSet is nil until it is set.
type vmidSet map[int]bool

func (s *vmidSet) String() string { return fmt.Sprint(map[int]bool(*s)) }

func (s *vmidSet) Set(list string) error {
	*s = vmidSet{}
	if list == "none" {
		return nil
	}
	for item := range strings.SplitSeq(list, ",") {
		vmid, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil {
			return errors.New("--only-guests must be VMIDs with commas, or none")
		}
		(*s)[vmid] = true
	}
	return nil
}

// bootTimes has a time for each host, by its name as --host takes it.
type bootTimes map[string]time.Time

func (b *bootTimes) String() string { return fmt.Sprint(map[string]time.Time(*b)) }

func (b *bootTimes) Set(pair string) error {
	i := strings.LastIndex(pair, "=")
	after, err := time.Parse(time.RFC3339, pair[i+1:])
	if i <= 0 || err != nil {
		return errors.New("--booted-after must be a host and a time, as in pve1=2027-01-31T20:00:00Z")
	}
	*b = bootTimes{pair[:i]: after}
	return nil
}
