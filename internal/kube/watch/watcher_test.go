package watch

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

// The times in these tests are those of docs/faults.md.

const (
	up, down = true, false
	lists    = "sendInitialEvents"
)

func TestQuietClusterStaysUpOnOneList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{})
		for range 360 {
			c.after(t, 10*time.Second, up, "first")
		}
		if c.count(lists) != 1 || c.count("limit=1") != 120 || c.logged() != "" {
			t.Errorf("%d lists and %d probes in an hour\n%s", c.count(lists), c.count("limit=1"), c.logged())
		}
	})
}

func TestFrozenStoreIsDownThoughWatchesEndOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{})
		c.update(func(s *serverState) { s.frozenAt = 1 })
		c.add("second")
		c.after(t, time.Minute, down, "first")
		c.after(t, time.Minute+time.Second, down, "unknown")
		c.update(func(s *serverState) { s.frozenAt = 0 })
		c.after(t, 12*time.Second, up, "first second")
	})
}

func TestRollback(t *testing.T) {
	for name, test := range map[string]struct {
		cuts   int
		since  []change // after the backup was restored
		within time.Duration
		want   string
	}{
		"with a cut":                     {1, nil, time.Second, "first"},
		"behind a proxy that hides it":   {0, nil, 32 * time.Second, "first"},
		"that is past our version again": {1, []change{{pod: "x"}, {pod: "y"}, {pod: "z"}}, time.Second, "first x y z"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := startPods(t, serverState{history: []change{{pod: "a"}, {pod: "b"}}})
				c.update(func(s *serverState) {
					s.restore(1)
					s.history, s.cuts = append(s.history, test.since...), test.cuts
				})
				c.after(t, test.within, up, test.want)
			})
		})
	}
}

func TestProxyThatCutsEveryWatchCausesFewLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{})
		for range 60 {
			c.add("a")
			c.update(func(s *serverState) { s.cuts++ })
			c.after(t, 15*time.Second, up, "a first")
		}
		if n := c.count(lists); n > 5 {
			t.Errorf("%d lists in 15 minutes", n)
		}
	})
}

func TestCallThatNeverReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, release := startPods(t, serverState{}), make(chan struct{})
		c.intercept(func(*http.Request) (*http.Response, error) {
			<-release
			return nil, errors.New("late")
		})
		before := c.count("https")
		c.after(t, time.Minute, down, "first")
		c.after(t, time.Hour, down, "unknown")
		if n := c.count("https") - before; n != 1 {
			t.Errorf("%d calls are waiting", n)
		}
		c.intercept(nil)
		close(release)
		c.after(t, 12*time.Second, up, "first")
	})
}

func TestStreamWithNoEndOnABusyCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{noStreams: true})
		for range 160 {
			time.Sleep(100 * time.Millisecond)
			c.add("busy")
		}
		c.after(t, 0, up, "busy first")
		c.add("late")
		c.update(func(s *serverState) { s.restore(1); s.cuts++ })
		c.after(t, time.Second, up, "first")
		if n := c.count(lists); n != 1 {
			t.Errorf("%d streams were tried", n)
		}
	})
}

func TestPagesThatNeverEnd(t *testing.T) {
	page := func(token, pod string) (*http.Response, error) {
		time.Sleep(time.Second)
		return answer(http.StatusOK, fmt.Sprintf(`{"kind": "PodList", "metadata": {"resourceVersion": "1", "continue": %q}, "items": [%s]}`, token, podJSON(pod, 1)))
	}
	unique := func() string { return time.Now().Format(time.RFC3339) }
	pagesOnly := func(page func() (*http.Response, error)) interceptor {
		return func(r *http.Request) (*http.Response, error) {
			query := r.URL.Query()
			switch {
			case query.Has(lists):
				return refuse(http.StatusUnprocessableEntity, "sendInitialEvents is forbidden")
			case query.Get("limit") == pageSize:
				return page()
			}
			return nil, nil
		}
	}
	for _, repeating := range []func() (*http.Response, error){
		func() (*http.Response, error) { return page("same", unique()) },
		func() (*http.Response, error) { return page(unique(), "same") },
	} {
		synctest.Test(t, func(t *testing.T) {
			startPods(t, serverState{intercept: pagesOnly(repeating)}).after(t, 2*time.Second, up, "first")
		})
	}

	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{})
		c.update(func(s *serverState) {
			s.intercept = pagesOnly(func() (*http.Response, error) { return page(unique(), unique()) })
			s.cuts++
		})
		c.after(t, 91*time.Second, down, "first")
		c.after(t, 4*time.Minute, down, "unknown")
		if failure := c.Snapshot(t.Context()).Parts.Failure(kube.PartPods); !strings.Contains(failure.Cause, "has not ended in 5m") {
			t.Errorf("got %v", failure)
		}
		c.intercept(nil)
		time.Sleep(time.Second) // for the last page
	})
}

func TestRetryAfterComesBeforeAVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{intercept: throttle})
		time.Sleep(3 * time.Second)
		if c.Progress().Tried || c.count(lists) != 2 {
			t.Errorf("%+v after %d requests", c.Progress(), c.count(lists))
		}
		c.intercept(nil)
		c.after(t, 2*time.Second, up, "first")
		if c.logged() != "" {
			t.Error(c.logged())
		}
	})
	synctest.Test(t, func(t *testing.T) {
		c := startPods(t, serverState{intercept: throttle})
		c.after(t, 20*time.Second, down, "unknown")
		if !c.Progress().Tried || !strings.Contains(c.logged(), "still loading") {
			t.Errorf("%+v\n%s", c.Progress(), c.logged())
		}
	})
}

func TestTokenGoesNowhereElse(t *testing.T) {
	for words, fault := range map[string]func(echo string) (*http.Response, error){
		"401 unknown token <secret>": func(echo string) (*http.Response, error) {
			return refuse(http.StatusUnauthorized, "unknown token "+echo)
		},
		"bad reply <secret>": func(echo string) (*http.Response, error) { return nil, errors.New("bad reply " + echo) },
		"500 <secret>": func(echo string) (*http.Response, error) {
			return answer(http.StatusOK, `{"type": "ERROR", "object": {"code": 500, "message": "`+echo+`"}}`+"\n")
		},
		"redirects are not followed": func(string) (*http.Response, error) {
			resp, err := answer(http.StatusFound, "")
			resp.Header.Set("Location", "https://elsewhere.invalid/")
			return resp, err
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := startPods(t, serverState{})
			c.intercept(func(r *http.Request) (*http.Response, error) {
				if strings.HasPrefix(words, "500") && r.URL.Query().Has("limit") {
					return nil, nil // only a watch has events
				}
				return fault(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			})
			time.Sleep(31 * time.Second)
			if log := c.logged(); !strings.Contains(log, words) || strings.Contains(log, testToken) || c.count("elsewhere") > 0 {
				t.Errorf("want %q and no token in:\n%s", words, log)
			}
		})
	}
}

func TestUsageFromEitherVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startCluster(t, serverState{}, []string{kube.PartUsage}, nil)
		for _, served := range []string{"v1", "v1beta1", "none", "v1"} {
			c.intercept(func(r *http.Request) (*http.Response, error) {
				if r.URL.Path == "/apis/metrics.k8s.io/"+served+"/nodes" {
					return answer(http.StatusOK, `{"kind": "NodeMetricsList", "items": []}`)
				}
				return refuse(http.StatusNotFound, "")
			})
			time.Sleep(16 * time.Second)
			if s := c.Snapshot(t.Context()); s.Known.Usage != (served != "none") || s.Parts.Down(kube.PartUsage) {
				t.Errorf("%s: got %+v", served, s.Parts)
			}
		}
	})
}

// Released feeds play the optional ones. Game servers are an add-on that is not installed.
func TestOptionalFeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		denyAll := func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == "/apis/game.kruise.io/v1alpha1" {
				return refuse(http.StatusNotFound, "")
			}
			return refuse(http.StatusForbidden, `x is forbidden: User "system:serviceaccount:a:b" cannot list resource "`+r.URL.Path+`"`)
		}
		c := startCluster(t, serverState{intercept: denyAll}, []string{kube.PartPods, kube.PartEvents, kube.PartGameServers}, func(feeds []store.Feed) {
			for i := range feeds {
				feeds[i].Optional = true
			}
		})
		want := func(after time.Duration, want string) {
			t.Helper()
			time.Sleep(after)
			s, got := c.Snapshot(t.Context()), ""
			for _, p := range s.Skipped {
				got += p.Name + "=" + p.Reason() + " "
			}
			for _, p := range s.Parts {
				got += fmt.Sprint(p.Name, "=", p.Up, " ")
			}
			if got != want || !c.Progress().Tried {
				t.Fatalf("got %q, want %q\n%s", got, want, c.logged())
			}
		}
		const denied = "pods=permission events=permission gameservers=unsupported "
		want(0, denied)
		want(time.Hour, denied)
		log := c.logged()
		if strings.Count(log, "\n") != 1 || !strings.Contains(log, "--verb=list,watch --resource=pods,events && ") || !strings.Contains(log, "--user='system:serviceaccount:a:b'") {
			t.Errorf("want one line with one grant, got:\n%s", log)
		}
		if n := c.count("/pods"); n > 61 {
			t.Errorf("%d requests in an hour", n)
		}

		onlyPods := func(r *http.Request) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/pods") {
				return nil, nil
			}
			return refuse(http.StatusNotFound, "")
		}
		c.intercept(onlyPods)
		want(61*time.Second, "events=unsupported gameservers=unsupported pods=true ")

		c.intercept(denyAll)
		want(61*time.Second, denied)
		c.intercept(func(*http.Request) (*http.Response, error) { return refuse(http.StatusInternalServerError, "") })
		want(61*time.Second, "pods=false events=false gameservers=false ")
		// Its last success is recent enough, so only the refusal has taken the pods away.
		c.maxStaleness = time.Hour
		c.after(t, 0, down, "unknown")
	})
}

func TestGrantIsOfferedOnlyWhereItIsSafe(t *testing.T) {
	for account, offered := range map[string]bool{
		"jürgen@example.org": true, "https://id.example.org#1 2": true,
		"system:anonymous": false, "a'; reboot; '": false, `a\nb`: false, "": false,
	} {
		status := fmt.Appendf(nil, `{"message": %q}`, `pods is forbidden: User "`+account+`" cannot list`)
		fix := fixGrant(explainStatus(store.Feed{}, store.Object{Raw: status}, http.StatusForbidden, ""), []string{"a", "b.c"})
		if strings.Contains(fix, "kubectl") != offered || !strings.Contains(fix, "a,b.c") {
			t.Errorf("%s: got %s", account, fix)
		}
	}
}
