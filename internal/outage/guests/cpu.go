package guests

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// The flags that Proxmox's generic models add, as /proc/cpuinfo spells them.
const (
	flagsV2  = "popcnt pni sse4_1 sse4_2 ssse3"
	flagsAES = flagsV2 + " aes"
	flagsV3  = flagsAES + " avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"
	flagsV4  = flagsV3 + " avx512f avx512bw avx512cd avx512dq avx512vl"
	// A guest crashes if it loses instructions. Many other flags only describe the host's kernel.
	instructionFlags = flagsV4 + " adx amx_tile avx512_bf16 avx512_vnni avx512vbmi avx_vnni clflushopt clwb gfni" +
		" pclmulqdq rdrand rdseed sha_ni sse4a vaes vpclmulqdq xsavec xsaves"
)

// genericFlags returns the flags of a model, and whether they are known.
func genericFlags(model string) (string, bool) {
	switch model {
	case "", "kvm64", "qemu64", "kvm32", "qemu32":
		return "", true
	case "x86-64-v2":
		return flagsV2, true
	case "x86-64-v2-AES":
		return flagsAES, true
	case "x86-64-v3":
		return flagsV3, true
	case "x86-64-v4":
		return flagsV4, true
	}
	return "", false
}

func (m *move) checkCPU() *Obstacle {
	if m.guest.Kind != proxmox.QEMU {
		return nil
	}
	cpu := m.guest.Config.CPU
	if need, have := max(cpu.Sockets, 1)*max(cpu.Cores, 1), m.to.Stats.CPUs; have.Known() && need > have.Value() {
		return &Obstacle{Code: TooFewCPUs, Need: need, Have: have.Value()}
	}
	flags, generic := genericFlags(cpu.Model)
	takesHostCPU := cpu.Model == "host" || cpu.Model == "max"
	from, to := m.from.CPU, m.to.CPU
	switch {
	case !cpu.ExtraFlags && (generic && flags == "" || takesHostCPU && m.method != live):
		return nil
	case from == nil || to == nil:
		if !m.to.runsCPUType(cpu) {
			m.doubt(CPUFlags)
		}
		return nil
	case from.Model != "" && from.Model == to.Model && m.lostFlag(instructionFlags) == "":
		return nil
	case takesHostCPU && m.method == live:
		flags = instructionFlags
	}

	if flag := m.lostFlag(flags); flag != "" {
		return &Obstacle{Code: LacksCPUFlag, Name: flag}
	}
	if takesHostCPU && m.method == live && from.Vendor != to.Vendor && from.Vendor != "" && to.Vendor != "" {
		return &Obstacle{Code: OtherCPUVendor}
	}
	if (!generic || cpu.ExtraFlags) && m.lostFlag(strings.Join(from.Flags, " ")) != "" {
		m.doubt(CPUFlags)
	}
	return nil
}

// runsCPUType reports whether a VM that runs on the host proves that its processor can run a CPU type.
// The type "host" proves nothing, since it means something else on each host.
func (h *host) runsCPUType(cpu proxmox.GuestCPU) bool {
	if cpu.ExtraFlags || cpu.Model == "host" || cpu.Model == "max" {
		return false
	}
	needed, generic := genericFlags(cpu.Model)
	for model := range h.proven().cpuTypes {
		// Each generic type has the flags of the one before it, and more after them.
		if flags, _ := genericFlags(model); model == cpu.Model || generic && strings.HasPrefix(flags, needed) {
			return true
		}
	}
	return false
}

// lostFlag returns the first of the flags that the source has and the target lacks, or "".
func (m *move) lostFlag(flags string) string {
	for flag := range strings.FieldsSeq(flags) {
		_, here := slices.BinarySearch(m.from.CPU.Flags, flag)
		_, there := slices.BinarySearch(m.to.CPU.Flags, flag)
		if here && !there {
			return flag
		}
	}
	return ""
}
