package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/secret"
)

const maxRetryAfter = time.Minute

// client makes GET requests with client-go's transport and credentials. That speaks HTTP/2. HTTP/1.1 is
// cheaper, but a watch and the probe that proves it current could then reach different API servers.
type client struct {
	mu         sync.Mutex // one connect at a time
	config     func() (*rest.Config, error)
	connection atomic.Pointer[connection]
	// calls has a slot for each watcher, so that calls which never return do not pile up.
	calls   chan struct{}
	batcher *batcher
}

type connection struct {
	transport http.RoundTripper // with no http.Client, which would take the token along a redirect
	base      *url.URL
}

// connect reads the credentials anew.
func (c *client) connect() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	config, err := c.config()
	if err != nil {
		return err
	}
	// Inflating a list costs both ends more than the network saves.
	config.UserAgent, config.DisableCompression = "pvestack_exporter", true
	config.Dial = c.batcher.dial
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return credentialRecorder{next} })
	if err := useAuthProvider(config); err != nil {
		return err
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig's server: %w", err)
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return fmt.Errorf("cannot use the Kubernetes credentials: %w", err)
	}
	if old := c.connection.Swap(&connection{transport: transport, base: base}); old != nil {
		old.close()
	}
	return nil
}

func (c *connection) close() { utilnet.CloseIdleConnectionsFor(c.transport) }

// sentCredential is the context key under which a request learns its credential.
// It holds an *atomic.Pointer[string], which is nil until the request is sent.
type sentCredential struct{}

// credentialRecorder is beneath client-go's authentication, and so sees what that has added.
type credentialRecorder struct{ next http.RoundTripper }

func (r credentialRecorder) RoundTrip(req *http.Request) (*http.Response, error) {
	_, credential, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	req.Context().Value(sentCredential{}).(*atomic.Pointer[string]).Store(&credential)
	return r.next.RoundTrip(req)
}

func (r credentialRecorder) WrappedRoundTripper() http.RoundTripper { return r.next }

// reply is a response, and the credential that its server could echo.
type reply struct {
	*http.Response
	credential string
}

// get asks for a path beneath a feed's group. The caller closes the body.
func (c *client) get(ctx context.Context, f store.Feed, path string, query url.Values) (reply, error) {
	target := c.connection.Load().base.JoinPath(f.GroupPath(), path)
	target.RawQuery = query.Encode()
	var sent atomic.Pointer[string]
	req, err := http.NewRequestWithContext(context.WithValue(ctx, sentCredential{}, &sent), http.MethodGet, target.String(), nil)
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Accept", "application/json")
	if f.APIVersion == "v1" {
		req.Header.Set("Accept", protobufType+", application/json")
	}
	if user := target.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}

	resp, err := c.roundTrip(req)
	credential := sent.Load()
	switch {
	case credential == nil:
		return reply{}, explainCredentials(ctx, err)
	case err != nil:
		failure := health.Explain(err)
		return reply{}, health.Errorf(failure.Reason, failure.Fix, "API server %s: %.400s", target.Host, secret.Remove(failure.Cause, *credential))
	case resp.StatusCode == http.StatusOK:
		return reply{resp, *credential}, nil
	}
	defer resp.Body.Close()
	body, _ := readBody(resp, &bytes.Buffer{}, 1<<20) // the code alone will do
	refusal := explainStatus(f, body, resp.StatusCode, *credential)
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	refusal.RetryAfter = time.Duration(min(seconds, int(maxRetryAfter.Seconds()))) * time.Second
	return reply{}, refusal
}

// roundTrip returns when the request's context ends, which client-go does not
// while it waits for a credential plugin or an identity provider.
func (c *client) roundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	select {
	case c.calls <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	type result struct {
		resp *http.Response
		err  error
	}
	done := make(chan result)
	go func() {
		resp, err := c.connection.Load().transport.RoundTrip(req)
		<-c.calls
		select {
		case done <- result{resp, err}:
		case <-ctx.Done():
			if err == nil {
				resp.Body.Close()
			}
		}
	}()
	select {
	case r := <-done:
		return r.resp, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// explainCredentials is for a request that was never sent.
func explainCredentials(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = errors.New("the credential plugin or identity provider has not answered in time")
	}
	return health.Errorf(health.Auth, "check that kubectl works with this kubeconfig as the exporter's user, and end a plugin that hangs",
		"cannot get the credentials: %.400s", secret.Remove(err.Error()))
}
