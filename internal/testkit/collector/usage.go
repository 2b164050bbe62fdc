package collector

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Usage is what a running process has taken of the machine.
type Usage struct {
	// RSS and PeakRSS are resident bytes, the program's own code included.
	RSS, PeakRSS int64
	// CPU is user and system time.
	CPU time.Duration
}

// Usage is UsageOf the collector.
func (p *Process) Usage() (Usage, error) { return UsageOf(p.cmd.Process.Pid) }

// UsageOf reads /proc, so it needs Linux. The peak that wait4 reports would not do:
// it includes that of the parent before the exec.
func UsageOf(pid int) (Usage, error) {
	var usage Usage
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return usage, err
	}
	for field, into := range map[string]*int64{"VmRSS:": &usage.RSS, "VmHWM:": &usage.PeakRSS} {
		_, rest, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(rest, into); err != nil {
			return usage, fmt.Errorf("read %s %w", field, err)
		}
		*into *= 1024
	}
	// This id is clock_getcpuclockid's. /proc/PID/stat counts only in steps of 10 ms.
	var cpu unix.Timespec
	err = unix.ClockGettime(int32(^pid<<3|2), &cpu)
	usage.CPU = time.Duration(cpu.Nano())
	return usage, err
}
