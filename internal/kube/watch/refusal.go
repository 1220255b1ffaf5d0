package watch

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/secret"
)

const (
	fixServer = "check that the server in the kubeconfig is a Kubernetes API server"
	fixReady  = "check the API server with: kubectl get --raw '/readyz?verbose'"
	fixSlow   = "check any proxy or load balancer in front of the API server, and the server and its etcd with: kubectl get --raw '/readyz?verbose'"
)

// explainStatus explains a metav1.Status. A code of 0 is taken from it.
func explainStatus(f store.Feed, body store.Object, code int, credential string) *health.Error {
	var status metav1.Status
	_ = body.Decode(&status) // a proxy's error page is no Status
	code = cmp.Or(code, int(status.Code))
	name := f.ResourceName()

	reason, fix := health.Server, fixReady
	switch {
	case code/100 == 3:
		reason, fix = health.Malformed, "redirects are not followed; "+fixServer
	case code == http.StatusUnauthorized:
		reason, fix = health.Auth, "renew the token or certificate in the kubeconfig or service account"
	case code == http.StatusForbidden && f.Polled:
		reason, fix = health.Permission, "bind the account to a ClusterRole that allows list on "+name+", or turn off the collector that needs it"
	case code == http.StatusForbidden:
		reason, fix = health.Permission, "bind the account to a ClusterRole that allows list and watch on "+name+", or turn off the collector that needs it"
	case code == http.StatusNotFound:
		reason, fix = health.NotFound, fixServer
	case code == http.StatusTooManyRequests && strings.Contains(status.Message, "initializing"):
		fix = "the API server is still loading these from etcd; if this lasts, " + fixReady
	case code == http.StatusTooManyRequests:
		fix = "the API server is shedding load; if this lasts, give the account a FlowSchema of its own"
	case f.Polled:
		group, version, _ := strings.Cut(f.APIVersion, "/")
		fix = "check metrics-server with: kubectl get apiservice " + version + "." + group
	}
	message := secret.Remove(cmp.Or(status.Message, http.StatusText(code)), credential)
	refusal := health.Errorf(reason, fix, "cannot read %s: %d %.400s", name, code, message)
	refusal.Status = code
	return refusal
}

// refusedAccount takes only a name that is safe between a shell's single quotes.
var refusedAccount = regexp.MustCompile(`User "([\pL\pN_@:./#+=,| -]+)" cannot `)

// fixGrant says how to let the account that a refusal names read the resources.
func fixGrant(refusal *health.Error, resources []string) string {
	list := strings.Join(resources, ",")
	match := refusedAccount.FindStringSubmatch(refusal.Cause)
	// To bind the anonymous user would show these objects to everybody.
	if match == nil || match[1] == "system:anonymous" {
		return "bind the account to a ClusterRole that allows list and watch on " + list
	}
	// The name is this grant's own, so that it never collides with an earlier one.
	role := fmt.Sprintf("pvestack-exporter-%08x", crc32.ChecksumIEEE([]byte(match[1]+" "+list)))
	return fmt.Sprintf("as an administrator, run: kubectl create clusterrole %[1]s --verb=list,watch --resource=%[2]s && "+
		"kubectl create clusterrolebinding %[1]s --clusterrole=%[1]s --user='%[3]s'", role, list, match[1])
}
