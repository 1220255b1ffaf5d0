package proxmox

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzBackupLog(f *testing.F) {
	f.Add("INFO: starting new backup job: vzdump 100 101 --pool a\nINFO: Starting Backup of VM 100 (qemu)\nINFO: Backup started at 2027-01-01 02:00:00\n"+
		"INFO: Finished Backup of VM 100 (00:00:01)\nERROR: Backup of VM 101 failed - full\nTASK ERROR: job errors", "job errors")
	f.Add("\nTASK ERROR: x", "could not activate storage 'a")
	f.Fuzz(func(t *testing.T, text, status string) {
		task := BackupTask{Host: "a", Start: 1798768800, End: 1798769000, Status: status}
		log := NewBackupLog(task, time.UTC)
		for line := range strings.SplitSeq(text, "\n") {
			log.Add(line)
		}
		history := &BackupHistory{}
		history.AddTask(task)
		history.AddLog(log)
		for vmid, byStorage := range history.Guests {
			runs := byStorage.Storages[0] // a log gives each guest one run
			last := runs.Last
			if vmid <= 0 || last.Start < task.Start || last.Start > task.End || utf8.RuneCountInString(last.Failure) > 200 {
				t.Errorf("guest %d has the run %+v", vmid, last)
			}
			if runs.Good != nil && !strings.Contains(text, "INFO: Finished Backup of VM ") {
				t.Errorf("guest %d has a good backup, though none finished", vmid)
			}
		}
	})
}
