package calendar_test

import (
	"encoding/json"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

func berlin() *time.Location { return calendar.Zone("Europe/Berlin", 0) }

func TestNext(t *testing.T) {
	const layout, friday = "2006-01-02 15:04:05 MST", "2027-01-15 12:00:00 CET"
	for _, test := range []struct{ schedule, after, want string }{
		{"mon..fri 02:30", friday, "2027-01-18 02:30:00 CET"},
		{"SAT..tuesday1:00", friday, "2027-01-16 01:00:00 CET"},
		{"12:00", friday, "2027-01-16 12:00:00 CET"},
		{"12:00:01", friday, "2027-01-15 12:00:01 CET"},
		{"*/20", friday, "2027-01-15 12:20:00 CET"},
		{"7", friday, "2027-01-15 12:07:00 CET"},
		{"30:15", friday, "2027-01-15 12:30:15 CET"},
		{"1..11/5:00", friday, "2027-01-16 01:00:00 CET"},
		{"14/0:00", "2027-01-15 14:00:00 CET", "2027-01-16 14:00:00 CET"},
		{"sun *-1..7", friday, "2027-02-07 00:00:00 CET"},
		{"2030-6-1 4:00", friday, "2030-06-01 04:00:00 CEST"},
		{"fri *-02-29", friday, "2036-02-29 00:00:00 CET"},
		{"minutely", friday, "2027-01-15 12:01:00 CET"},
		{"semi-annually", friday, "2027-07-01 00:00:00 CEST"},
		{"daily UTC", friday, "2027-01-16 01:00:00 CET"},
		{"2026-01-01", friday, ""},
		{"*-04-31", friday, ""},

		// A step past the end of its unit carries over, as find_next of proxmox-time has it.
		{"*/7:00", "2027-01-15 21:00:00 CET", "2027-01-16 07:00:00 CET"},
		{"*/6:00", "2027-01-15 18:00:00 CET", "2027-01-16 00:00:00 CET"},
		{"*-1/7", "2027-01-29 00:00:00 CET", "2027-02-08 00:00:00 CET"},

		{"02:30", "2027-03-27 12:00:00 CET", "2027-03-29 02:30:00 CEST"},
		{"*:*:*", "2027-03-28 01:59:59 CET", "2027-03-28 03:00:00 CEST"},
		{"02:30", "2027-10-30 12:00:00 CEST", "2027-10-31 02:30:00 CET"},
		// A run in the first pass of the repeated hour is that day's run.
		{"02:30", "2027-10-31 02:30:04 CEST", "2027-11-01 02:30:00 CET"},
	} {
		event, err := calendar.Parse(test.schedule)
		if err != nil {
			t.Fatal(err)
		}
		after, err := time.ParseInLocation(layout, test.after, berlin())
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if next, ok := event.Next(after, berlin()); ok {
			got = next.In(berlin()).Format(layout)
		}
		if got != test.want {
			t.Errorf("%q after %s: got %q, want %q", test.schedule, test.after, got, test.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for schedule, want := range map[string]string{
		"":                        "it is empty",
		"UTC":                     "it is empty",
		"0 2 * * 6":               `"2" follows the time`,
		"Daily":                   `"Daily" is no weekday`,
		"mon, 1:00":               `"" is no weekday`,
		"2:60":                    "numbers up to 59",
		"24:00:00":                "numbers up to 23",
		"2200-1-1":                "numbers up to 2199",
		"9..3":                    `"9..3" is not`,
		"+5":                      `"+5" is not`,
		"*/0":                     "a step from 1 to 59",
		"1:2:3:4":                 "at most three",
		strings.Repeat("1,", 200): "longer than 256",
	} {
		if _, err := calendar.Parse(schedule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", schedule, err, want)
		}
	}
}

func TestZoneFallsBackOnTheOffset(t *testing.T) {
	for _, name := range []string{"", "Local", "Mars/Olympus", "../../etc/hostname"} {
		if _, offset := time.Now().In(calendar.Zone(name, 19800)).Zone(); offset != 19800 {
			t.Errorf("%q has the offset %d", name, offset)
		}
	}
}

func TestAgreesWithProxmox(t *testing.T) {
	data, err := os.ReadFile(seriestest.Samples(t, "proxmox/replies/schedules-europe-berlin/api.json"))
	if err != nil {
		t.Fatal(err)
	}
	var replies map[string]struct {
		Status int
		Data   []struct{ Timestamp int64 }
	}
	if err := json.Unmarshal(data, &replies); err != nil || len(replies) == 0 {
		t.Fatalf("no replies: %v", err)
	}
	for path, reply := range replies {
		_, rawQuery, _ := strings.Cut(path, "?")
		query, _ := url.ParseQuery(rawQuery)
		event, err := calendar.Parse(query.Get("schedule"))
		if (err == nil) != (reply.Status == 200) {
			t.Errorf("%s: Proxmox answers %d, and we %v", path, reply.Status, err)
		}
		if err != nil {
			continue
		}
		after, _ := strconv.ParseInt(query.Get("starttime"), 10, 64)
		if _, ok := event.Next(time.Unix(after, 0), berlin()); ok != (len(reply.Data) > 0) {
			t.Errorf("%s: runs again: %t", path, ok)
		}
		for _, run := range reply.Data {
			want := time.Unix(run.Timestamp, 0).In(berlin())
			// In the repeated hour, Proxmox's answer depends on what its process was asked before.
			if secondPass := want.Add(time.Hour); secondPass.Hour() == want.Hour() {
				want = secondPass
			}
			if got, _ := event.Next(time.Unix(after, 0), berlin()); !got.Equal(want) {
				t.Errorf("%s: after %d got %v, want %v", path, after, got, want)
			}
			after = run.Timestamp
		}
	}
}

func FuzzSchedule(f *testing.F) {
	for _, seed := range []string{"mon..fri 2,22:30", "sat *-1..7 15:00", "2027/2-*/5-31 */7:0/15:59 UTC", "24:00", "quarterly", "*-02-30", "*:*:*"} {
		f.Add(seed, uint32(1_806_195_599), uint8(0))
	}
	// Lord Howe shifts by half an hour, Santiago at midnight, and Apia once skipped a day.
	zones := []*time.Location{berlin(), calendar.Zone("Australia/Lord_Howe", 0), calendar.Zone("America/Santiago", 0), calendar.Zone("Pacific/Apia", 0)}
	f.Fuzz(func(t *testing.T, schedule string, seconds uint32, zoneIndex uint8) {
		event, err := calendar.Parse(schedule)
		if err != nil {
			return
		}
		after, zone := time.Unix(int64(seconds), 0), zones[int(zoneIndex)%len(zones)]
		next, ok := event.Next(after, zone)
		if !ok {
			return
		}
		if !next.After(after) {
			t.Fatalf("%q in %v: %v is not after %v", schedule, zone, next, after)
		}
		if again, _ := event.Next(next.Add(-time.Second), zone); !again.Equal(next) {
			t.Fatalf("%q in %v: it runs at %v, but a second earlier the next run is %v", schedule, zone, next, again)
		}
	})
}
