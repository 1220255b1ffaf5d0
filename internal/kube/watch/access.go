package watch

import (
	"cmp"
	"errors"
	"fmt"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // the one auth-provider that kubectl still has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pvestack/pvestack_exporter/internal/secret"
)

// Access says how to reach a live cluster.
type Access struct {
	InCluster  bool
	Kubeconfig string // empty for the usual one
	Context    string // empty for the current one
}

// config keeps the context of its first call, so that kubectl cannot switch the source to another cluster.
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
	if err != nil {
		// No kubectl command is offered: it would fail alike, and print the credentials.
		return nil, fmt.Errorf("cannot use the kubeconfig, so check its path and its text: %s", secret.Remove(err.Error()))
	}
	a.Context = cmp.Or(a.Context, loaded.CurrentContext)
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, a.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it has no current context")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %s; check it with: kubectl config get-contexts", secret.Remove(err.Error()))
	}
	return config, nil
}

// useAuthProvider replaces the config's auth-provider by one that writes no file.
func useAuthProvider(config *rest.Config) error {
	settings := config.AuthProvider
	if settings == nil {
		return nil
	}
	// client-go keeps one provider for each address. With the tokens in it, a new login in the file gets a new one.
	address := config.Host + " " + settings.Config["id-token"] + " " + settings.Config["refresh-token"]
	provider, err := rest.GetAuthProvider(address, settings, inMemory{})
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig's auth-provider: %w; use a complete oidc provider, an exec plugin or a service account's token", err)
	}
	config.AuthProvider = nil
	config.Wrap(provider.WrapTransport)
	return nil
}

// inMemory leaves renewed tokens with their provider.
type inMemory struct{}

func (inMemory) Persist(map[string]string) error { return nil }
