package main

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
)

var (
	//go:embed help.tmpl
	helpTemplate string
	//go:embed man.tmpl
	manTemplate string
)

// example is a command line, without the program's name, and what it does.
type example struct{ Does, Args string }

// examples returns those that lead the help of a command, or of the whole program if the command is empty.
func examples(command string) []example {
	const api = "--proxmox.url=pve1 --proxmox.token-file=token --proxmox.ca-file=pve-root-ca.pem"
	return map[string][]example{
		"": {
			{"Try it on a sample stack, at http://localhost:10221/", "--demo"},
			{"Serve a Proxmox cluster's metrics, from its API", api},
			{"Say what is wrong, on a Proxmox host", "report"},
			{"Say whether a host can be rebooted now", "report --host=pve1"},
		},
		"serve": {
			{"Serve the Proxmox cluster and the kubeconfig that this machine has", "serve"},
			{"Serve several clusters, to this machine only", "serve --config.file=config.yml --web.listen-address=127.0.0.1:10221"},
		},
		"collect": {
			{"See the metrics of the sample stack", "collect --demo"},
			{"Test a token", "collect " + api},
		},
		"report": {
			{"Say what is wrong in the sample stack", "report --demo"},
			{"Say whether one of its hosts can be rebooted now", "report --demo --host=pve-a"},
			{"Say what slows one of its nodes", "report --demo --node=worker2"},
			{"After a reboot, wait until everything is back", "report --whole --wait=15m"},
		},
		"plan": {
			{"See the order in which the sample stack's hosts can go", "plan --demo"},
			{"Write the steps for one host as a script", "plan --host=pve1 --output=script"},
		},
		"advise": {
			{"See what to move in the sample stack", "advise --demo"},
			{"See whether another VM would fit there", "advise --demo --add-vm=4,16GiB"},
		},
	}[command]
}

// setUpHelp makes --help lead with examples and the command's own flags.
func setUpHelp(app *kingpin.Application) {
	app.HelpFlag.Short('h')
	app.UsageTemplate(helpTemplate).UsageFuncs(template.FuncMap{
		"Examples": examples,
		"Version":  func() string { return version.Version },
		"Roff":     strings.NewReplacer(`\`, `\e`, "-", `\-`).Replace,
	})
}

// writeManPage stands in for kingpin's --help-man, whose page has no summary for apropos and takes a version of one word.
func writeManPage(app *kingpin.Application) error {
	parsed, err := app.ParseContext(nil)
	if err != nil {
		return err
	}
	return app.UsageForContextWithTemplate(parsed, 0, manTemplate)
}
