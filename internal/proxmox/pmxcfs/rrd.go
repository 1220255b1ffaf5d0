package pmxcfs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// rrdDump is .rrd: the last statistics that each host wrote.
type rrdDump struct {
	hosts    map[string]*hostLine
	cluster  *proxmox.Cluster // whose guests take their lines at once, as they are many
	storages map[storageKey]*storageLine
}

type storageKey struct{ host, name string }

type hostLine struct {
	time  maybe.Float
	level string
	stats proxmox.HostStats
}

type storageLine struct{ time, total, used maybe.Float }

// Columns of a host or guest line, with the keys of PVE 7 and 8 and with those
// of 9. Later versions add more at the end.
const (
	oldColumns = 15
	newColumns = 22
)

func (r *reader) readRRD(facts *proxmox.Facts) error {
	const name = ".rrd"
	text, err := r.readGenerated(name)
	if err != nil {
		return err
	}
	parseRRD(text, &facts.Cluster, r.skipper(proxmox.PartStatus, name)).fill(facts)
	return nil
}

func parseRRD(text string, cluster *proxmox.Cluster, skip skipFunc) *rrdDump {
	d := &rrdDump{hosts: map[string]*hostLine{}, cluster: cluster, storages: map[storageKey]*storageLine{}}
	var buffer [newColumns]string
	for number, line := range lines(text) {
		if line == "" {
			continue
		}
		key, rest, _ := strings.Cut(line, ":")
		fields := buffer[:0]
		for field := range strings.SplitSeq(rest, ":") {
			fields = append(fields, field)
			if len(fields) == cap(fields) {
				break
			}
		}
		if err := d.add(strings.TrimSpace(key), fields); err != nil {
			skip(number, key, err)
		}
	}
	return d
}

func (d *rrdDump) add(key string, fields []string) error {
	schema, object, _ := strings.Cut(key, "/")
	if object == "" || !strings.HasPrefix(schema, "pve") {
		return errors.New("the line does not start with a key such as pve-vm-9.0/100")
	}
	columns := newColumns
	if strings.HasPrefix(schema, "pve2") {
		columns = oldColumns
	}
	switch {
	case schema == "pve2-node", strings.HasPrefix(schema, "pve-node-"):
		return d.addHost(object, newRow(fields, columns))
	case schema == "pve2.3-vm", strings.HasPrefix(schema, "pve-vm-"):
		return d.addGuest(object, newRow(fields, columns))
	case schema == "pve2-storage", strings.HasPrefix(schema, "pve-storage-"):
		return d.addStorage(object, newRow(fields, 3))
	}
	return nil // a kind of object from a later version
}

func (d *rrdDump) addHost(name string, row row) error {
	l := &hostLine{}
	s, p := &l.stats, &l.stats.Pressure
	row.numbers(&s.Uptime)
	l.level = row.text()
	row.numbers(&l.time, &s.Load1, &s.CPUs, &s.CPURatio, &s.IOWait, &s.MemoryTotal, &s.MemoryUsed,
		&s.SwapTotal, &s.SwapUsed, &s.DiskTotal, &s.DiskUsed, &s.NetReceived, &s.NetSent,
		&s.MemoryAvailable, &s.ARC, &p.CPUSome, &p.IOSome, &p.IOFull, &p.MemorySome, &p.MemoryFull)
	if err := row.finish(l.time); err != nil {
		return err
	}
	s.Started = l.time.Sub(s.Uptime)
	if other := d.hosts[name]; other == nil || row.beats(l.time, other.time) {
		d.hosts[name] = l
	}
	return nil
}

func (d *rrdDump) addGuest(id string, row row) error {
	vmid, ok := proxmox.ParseVMID(id)
	if !ok {
		return fmt.Errorf("%.20q is not a VMID", id)
	}
	var s proxmox.GuestStats
	var template, time maybe.Float
	p := &s.Pressure
	row.numbers(&s.Uptime)
	name, state := row.text(), row.text()
	row.numbers(&template, &time, &s.CPUs, &s.CPURatio, &s.MemoryTotal, &s.MemoryUsed,
		&s.DiskTotal, &s.DiskUsed, &s.NetReceived, &s.NetSent, &s.DiskRead, &s.DiskWritten,
		&s.MemoryOnHost, &p.CPUSome, &p.CPUFull, &p.IOSome, &p.IOFull, &p.MemorySome, &p.MemoryFull)
	if err := row.finish(time); err != nil {
		return err
	}
	s.Started = time.Sub(s.Uptime)
	if g := d.cluster.Guest(vmid); g != nil && (!g.SampleTime.Known() || row.beats(time, g.SampleTime)) {
		// The name can outlive this snapshot, and should not pin the dump.
		g.SampleTime, g.Name, g.Template = time, strings.Clone(name), template.Value() != 0
		g.State, g.Stats = state, s
	}
	return nil
}

func (d *rrdDump) addStorage(object string, row row) error {
	host, name, _ := strings.Cut(object, "/")
	if host == "" || name == "" {
		return fmt.Errorf("%.64q is not HOST/STORAGE", object)
	}
	l := &storageLine{}
	row.numbers(&l.time, &l.total, &l.used)
	if err := row.finish(l.time); err != nil {
		return err
	}
	if other := d.storages[storageKey{host, name}]; other == nil || row.beats(l.time, other.time) {
		d.storages[storageKey{host, name}] = l
	}
	return nil
}

// row hands out the fields of a line in turn, and keeps the first error.
type row struct {
	fields []string
	next   int
	err    error
}

func newRow(fields []string, columns int) row {
	if len(fields) < columns {
		return row{err: fmt.Errorf("the line has %d fields, want %d", len(fields), columns)}
	}
	return row{fields: fields[:columns]}
}

// text returns the next field, which is empty if undefined or past the end.
func (r *row) text() string {
	r.next++
	if r.next > len(r.fields) || r.fields[r.next-1] == "U" {
		return ""
	}
	return r.fields[r.next-1]
}

func (r *row) numbers(targets ...*maybe.Float) {
	for _, target := range targets {
		field := r.text()
		if field == "" {
			continue
		}
		*target = proxmox.ParseNumber(field)
		if !target.Known() && r.err == nil {
			r.err = fmt.Errorf("field %d is %.20q, want a number or U", r.next, field)
		}
	}
}

func (r *row) finish(time maybe.Float) error {
	if r.err == nil && !time.Known() {
		return errors.New("the line has no time")
	}
	return r.err
}

// beats picks between an object's old and new keys, which coexist during an
// upgrade: the newer time wins, and on a tie the line with more columns.
func (r *row) beats(time, other maybe.Float) bool {
	return time.Value() > other.Value() || time.Value() == other.Value() && len(r.fields) == newColumns
}

// fill gives the hosts in facts their readings, and adds the storages.
func (d *rrdDump) fill(facts *proxmox.Facts) {
	facts.SampleMarks = map[string]float64{}
	for i := range facts.Hosts {
		h := &facts.Hosts[i]
		if l := d.hosts[h.Name]; l != nil {
			h.SampleTime, h.Level, h.Stats = l.time, l.level, l.stats
			facts.SampleMarks[h.Name] = l.time.Value()
		}
	}
	for key, l := range d.storages {
		facts.Storages = append(facts.Storages, proxmox.Storage{
			Host: key.host, Name: key.name, SampleTime: l.time, Active: maybe.Yes, Total: l.total, Used: l.used,
		})
	}
}
