package watch

import (
	"bytes"
	"cmp"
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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

// Access says how to reach a live cluster.
type Access struct {
	InCluster  bool
	Kubeconfig string // empty for the usual one
	Context    string // empty for the current one
}

// config settles on one context, so that kubectl cannot switch the source to another cluster.
func (a *Access) config() (*rest.Config, error) {
	if a.InCluster {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("no in-cluster account: %w; outside a pod, give a kubeconfig", err)
		}
		return config, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = a.Kubeconfig, nil // a migration would write
	loaded, err := rules.Load()
	var config *rest.Config
	if err == nil {
		a.Context = cmp.Or(a.Context, loaded.CurrentContext)
		config, err = clientcmd.NewNonInteractiveClientConfig(*loaded, a.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it has no current context")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w; check it with: kubectl config get-contexts", err)
	}
	return config, nil
}

// client makes GET requests with client-go's transport and credentials.
type client struct {
	mu         sync.Mutex // one connect at a time
	access     Access
	connection atomic.Pointer[connection]
}

type connection struct {
	http *http.Client
	base *url.URL
}

// connect reads the credentials anew.
func (c *client) connect() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	config, err := c.access.config()
	if err != nil {
		return err
	}
	// Inflating a list costs both ends more than the network saves.
	config.UserAgent, config.DisableCompression = "pvestack_exporter", true
	conn := &connection{}
	if conn.base, _, err = rest.DefaultServerUrlFor(config); err == nil {
		conn.http, err = rest.HTTPClientFor(config)
	}
	if err != nil {
		return fmt.Errorf("cannot use the Kubernetes credentials: %w", err)
	}
	if old := c.connection.Swap(conn); old != nil {
		old.close()
	}
	return nil
}

func (c *connection) close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

// getFeed lists or watches a feed. The caller closes the body.
func (c *client) getFeed(ctx context.Context, f store.Feed, query url.Values) (*http.Response, error) {
	if f.FieldSelector != "" {
		query.Set("fieldSelector", f.FieldSelector)
	}
	return c.get(ctx, f, f.GroupPath()+"/"+f.Resource, query)
}

func (c *client) get(ctx context.Context, f store.Feed, path string, query url.Values) (*http.Response, error) {
	conn := c.connection.Load()
	target := conn.base.JoinPath(path)
	target.RawQuery = query.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	if f.APIVersion == "v1" {
		req.Header.Set("Accept", protobufType+", application/json")
	}
	resp, err := conn.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("API server %s: %w", target.Host, failure.Err)
	}
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	body, _ := readBody(resp, &bytes.Buffer{}, 1<<20) // the code alone will do
	refusal := explainStatus(f, body, resp.StatusCode)
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	refusal.RetryAfter = time.Duration(min(seconds, 60)) * time.Second
	return nil, refusal
}

// explainStatus explains a metav1.Status. A code of 0 is taken from it.
func explainStatus(f store.Feed, body store.Object, code int) *health.Error {
	var status metav1.Status
	_ = body.Decode(&status) // a proxy's error page is no Status
	code = cmp.Or(code, int(status.Code))
	name := f.Resource
	if group, _, ok := strings.Cut(f.APIVersion, "/"); ok {
		name += "." + group
	}

	reason, fix := health.Server, "check the API server with: kubectl get --raw '/readyz?verbose'"
	switch {
	case code == http.StatusUnauthorized:
		reason, fix = health.Auth, "renew the token or certificate in the kubeconfig or service account"
	case code == http.StatusForbidden && f.Polled:
		reason, fix = health.Permission, "bind the account to a ClusterRole that allows list on "+name+", or turn off the collector that needs it"
	case code == http.StatusForbidden:
		reason, fix = health.Permission, "bind the account to a ClusterRole that allows list and watch on "+name+", or turn off the collector that needs it"
	case code == http.StatusNotFound:
		reason, fix = health.NotFound, fixServer
	case code == http.StatusTooManyRequests:
		fix = "the API server is shedding load; if this lasts, give the account a FlowSchema of its own"
	case f.Polled:
		fix = "check metrics-server with: kubectl get apiservice v1beta1.metrics.k8s.io"
	}
	refusal := health.Errorf(reason, fix, "cannot read %s: %d %.400s", name, code, cmp.Or(status.Message, http.StatusText(code)))
	refusal.Status = code
	return refusal
}
