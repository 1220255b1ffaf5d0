package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// maxSoundGuests is how many guests of a state that is no fault the page shows. It shows every guest that has a fault.
const maxSoundGuests = 200

// backupsPage answers "what could I not restore today?".
type backupsPage struct {
	frame
	Answer, Tone string
	States       []backupState
	Servers      []report.BackupServer
	Sources      []report.Source
}

func (backupsPage) template() string { return "backups.html" }

// backupState is the guests that are in one state.
type backupState struct {
	state          backup.State
	Title, Meaning string
	Tone           string // the class that colors it
	Count, Hidden  int
	Guests         []backupRow
}

// Folded reports whether the state asks for nothing.
func (s backupState) Folded() bool { return s.state > backup.Unknown }

// backupRow is a guest in words.
type backupRow struct {
	report.GuestBackups
	Age   string
	Notes []string
}

func backupStates() []backupState {
	return []backupState{
		{state: backup.None, Title: "No backup", Tone: "no", Meaning: "no backup that could be restored is known"},
		{state: backup.Lost, Title: "Newest is lost", Tone: "no", Meaning: "the newest backup in a storage is gone or damaged"},
		{state: backup.Behind, Title: "Behind", Tone: "costly", Meaning: "a job has failed or is overdue, or no job covers the guest"},
		{state: backup.OnOwnHost, Title: "On its own host", Tone: "costly", Meaning: "the backups would be lost with the guest's host"},
		{state: backup.Unknown, Title: "Unknown", Tone: "unknown", Meaning: "nothing is known to be wrong, but not all could be seen"},
		{state: backup.Exists, Title: "Exists", Tone: "yes", Meaning: "the backups are there, and none has been verified"},
		{state: backup.Verified, Title: "Verified", Tone: "yes", Meaning: "the backups are there, and at least one has passed a verification"},
		{state: backup.NotNeeded, Title: "Not needed", Tone: "unknown", Meaning: "the guest has the no-backup tag"},
	}
}

func (s *server) backups(w http.ResponseWriter, r *http.Request) {
	s.respond(w, r, 0, (*view).backupsPage)
}

func (s *server) backupsJSON(w http.ResponseWriter, r *http.Request) {
	if v := s.newView(w, r, 0); v != nil {
		sendJSON(s, w, v.backupFacts(), nil)
	}
}

func (v *view) backupFacts() *report.Backups {
	return report.BackupsOf(v.Snapshot, v.Assessment.Options.Enabled)
}

func (v *view) backupsPage() (page, error) {
	facts := v.backupFacts()
	p := backupsPage{frame: v.frame("Backups", "api/v1/backups"), Servers: facts.Servers, Sources: facts.Sources}
	counts := map[backup.State]int{}
	for _, state := range backupStates() {
		for _, g := range facts.Guests {
			if g.State != state.state {
				continue
			}
			state.Count++
			if state.state >= backup.Unknown && state.Count > maxSoundGuests {
				state.Hidden++
				continue
			}
			state.Guests = append(state.Guests, backupRow{GuestBackups: g, Age: age(g.Newest, facts.Time), Notes: backupNotes(g, facts.Time)})
		}
		counts[state.state] = state.Count
		if state.Count > 0 {
			p.States = append(p.States, state)
		}
	}
	p.Answer, p.Tone = v.backupsAnswer(counts)
	return p, nil
}

func (v *view) backupsAnswer(counts map[backup.State]int) (answer, tone string) {
	unread := 0
	for _, source := range v.Snapshot.Proxmox {
		if source.Cluster == nil {
			unread++
		}
	}
	var clauses []string
	for _, clause := range []struct {
		count      int
		noun, rest string
		tone       string
	}{
		{counts[backup.None], "guest", "with no backup", "no"},
		{counts[backup.Lost], "guest", "whose newest backup is lost", "no"},
		{counts[backup.Behind], "guest", "behind with backups", "costly"},
		{counts[backup.OnOwnHost], "guest", "backed up only on the same host", "costly"},
		{counts[backup.Unknown], "guest", "whose backups are unknown", "unknown"},
		{unread, "cluster", "that cannot be read", "unknown"},
	} {
		if clause.count > 0 {
			clauses = append(clauses, words.Plural(clause.count, clause.noun)+" "+clause.rest)
			tone = cmp.Or(tone, clause.tone)
		}
	}
	switch {
	case len(clauses) > 0:
		return words.FullStop(words.Join(clauses, "and")), tone
	case len(v.Snapshot.Proxmox) == 0 || !v.Assessment.Options.Enabled("backup"):
		return "Unknown: that takes a Proxmox source and the collector backup.", "unknown"
	}
	return "Nothing. Every guest that needs a backup has a current one.", "yes"
}

// age says how long ago a backup was made.
func age(at *time.Time, now time.Time) string {
	if at == nil {
		return "none known"
	}
	switch hours := int(now.Sub(*at).Hours()); {
	case hours < 1:
		return "under an hour ago"
	case hours < 48:
		return words.Plural(hours, "hour") + " ago"
	default:
		return words.Plural(hours/24, "day") + " ago"
	}
}

// backupNotes has one note for each of the guest's storages.
func backupNotes(g report.GuestBackups, now time.Time) []string {
	var notes []string
	switch g.HasJob {
	case maybe.No:
		notes = append(notes, "No job that can work covers it.")
	case maybe.Unknown:
		notes = append(notes, "Its jobs are not known.")
	case maybe.Yes:
	}
	if g.OnlyConfig {
		notes = append(notes, "Its backups leave out every disk, so they hold only its config.")
	}
	for _, s := range g.Storages {
		notes = append(notes, s.Title()+": "+strings.Join(append(taskNotes(s), storedNotes(s, now)...), " "))
	}
	return notes
}

func taskNotes(s report.StorageBackups) []string {
	switch {
	case s.Failure != "":
		return []string{"The last run failed: " + words.FullStop(s.Failure)}
	case s.Overdue == maybe.Yes:
		return []string{"The next run is overdue."}
	case s.Withheld:
		return []string{"The last result is in a task log that is unread or deleted."}
	case s.HasJob && s.Overdue == maybe.Unknown:
		return []string{"It is not known whether its job runs on time."}
	}
	return nil
}

func storedNotes(s report.StorageBackups, now time.Time) []string {
	var notes []string
	if s.Missing == maybe.Yes {
		notes = append(notes, "The backup from "+age(s.LastSuccess, now)+" is gone.")
	}
	if s.NewestFailed {
		notes = append(notes, "The newest backup failed its verification.")
	}
	switch count := words.Plural(int(s.Stored.Value()), "backup"); {
	case !s.Stored.Known():
		notes = append(notes, "What it holds is unknown: "+s.Unlisted+".")
	case s.Verified != nil:
		notes = append(notes, fmt.Sprintf("It holds %s; the newest verified one is from %s.", count, age(s.Verified, now)))
	default:
		notes = append(notes, "It holds "+count+".")
	}
	if s.OnOwnHost {
		notes = append(notes, "It is on the guest's own host.")
	}
	return notes
}
