package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ibscript/ibscript/internal/testenv"
)

// slurmConf needs no cgroups or database. No node serves the partition "closed".
const slurmConf = `ClusterName=test
SlurmctldHost=HOST(127.0.0.1)
SlurmUser=root
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdSpoolDir=DIR/spool-%n
SlurmdPidFile=DIR/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MailProg=/bin/true
ReturnToService=2
NodeName=n1 NodeAddr=127.0.0.1 NodeHostname=HOST Port=7001 CPUs=2
NodeName=n2 NodeAddr=127.0.0.1 NodeHostname=HOST Port=7002 CPUs=2
PartitionName=lab Nodes=n1,n2 Default=YES State=UP
PartitionName=closed Nodes=n1 State=DOWN
`

// slurmCluster is a controller and two node daemons in a network namespace of their own.
type slurmCluster struct {
	dir    string
	holder int // the process whose namespace it is
}

func startSlurm(t *testing.T) *slurmCluster {
	for _, program := range []string{"slurmctld", "slurmd", "munged", "sbatch", "sinfo", "ip", "nsenter"} {
		testenv.Program(t, program)
	}
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, to start Slurm")
	}
	dir, err := os.MkdirTemp("", "slurm") // short, since it holds sockets
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	c := &slurmCluster{dir: dir}
	holder := exec.Command("sleep", "3600")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if err := holder.Start(); err != nil {
		testenv.Missing(t, "a network namespace ("+err.Error()+")")
	}
	t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	c.holder = holder.Process.Pid

	host, err := os.Hostname()
	check(t, err)
	host, _, _ = strings.Cut(host, ".")
	check(t, os.WriteFile(dir+"/slurm.conf", []byte(strings.NewReplacer("DIR", dir, "HOST", host).Replace(slurmConf)), 0o644))
	check(t, os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o600))
	// Without an address besides loopback's, even 127.0.0.1 does not resolve.
	for _, line := range []string{"link set lo up", "link add name va type veth peer name vb", "addr add 10.99.0.1/24 dev va", "link set dev va up"} {
		c.output(t, "ip", strings.Fields(line)...)
	}
	c.daemon(t, "munged", "--foreground", "--force", "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	slurmAwait(t, "munged", func() bool { _, err := os.Stat(dir + "/munge.socket"); return err == nil })
	c.daemon(t, "slurmctld", "-D")
	c.daemon(t, "slurmd", "-D", "-N", "n1")
	c.daemon(t, "slurmd", "-D", "-N", "n2")
	slurmAwait(t, "two idle nodes", func() bool {
		out, _ := c.command("sinfo", "--noheader", "--partition=lab", "--format=%t %D").Output()
		return string(out) == "idle 2\n"
	})
	t.Cleanup(func() {
		c.output(t, "scancel", "--user=root")
		slurmAwait(t, "an empty queue", func() bool { return c.output(t, "squeue", "--noheader") == "" })
	})
	return c
}

func (c *slurmCluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--net=/proc/" + strconv.Itoa(c.holder) + "/ns/net", program}, args...)...)
	cmd.Env = append(os.Environ(), "SLURM_CONF="+c.dir+"/slurm.conf")
	return cmd
}

func (c *slurmCluster) output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := c.command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func (c *slurmCluster) daemon(t *testing.T, program string, args ...string) {
	log, err := os.CreateTemp(c.dir, program+"-*.log")
	check(t, err)
	defer log.Close()
	cmd := c.command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	check(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if text := read(t, log.Name()); t.Failed() {
			t.Logf("%s:\n%s", program, text[max(len(text)-600, 0):])
		}
	})
}

func slurmAwait(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

// slurmRun is one call of ibscript, with all that it wrote.
type slurmRun struct {
	cmd       *exec.Cmd
	junitPath string
	stdout    bytes.Buffer

	lock   sync.Mutex
	stderr bytes.Buffer

	exit  int
	junit string
}

func (r *slurmRun) Write(text []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.stderr.Write(text)
}

func (r *slurmRun) messages() string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.stderr.String()
}

func (r *slurmRun) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%.3000s\nstderr:\n%s", r.exit, r.stdout.String(), r.messages())
}

// start runs ibscript in a folder, as the leader of a process group as in a shell. Arguments of the form NAME=VALUE before the command are its environment.
func (c *slurmCluster) start(t *testing.T, dir string, args ...string) *slurmRun {
	var env []string
	for ; strings.Contains(args[0], "="); args = args[1:] {
		env = append(env, args[0])
	}
	r := &slurmRun{junitPath: filepath.Join(t.TempDir(), "junit.xml")}
	r.cmd = c.command(testenv.Program(t, "ibscript"), append([]string{args[0], "--junit", r.junitPath}, args[1:]...)...)
	r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = dir, append(r.cmd.Env, env...), &r.stdout, r
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, r.cmd.Start())
	t.Cleanup(func() { _ = r.cmd.Process.Kill() })
	return r
}

func (r *slurmRun) wait() *slurmRun {
	defer time.AfterFunc(3*time.Minute, func() { _ = r.cmd.Process.Kill() }).Stop()
	r.exit = exitCode(r.cmd.Wait())
	junit, _ := os.ReadFile(r.junitPath) // a run may write none
	r.junit = string(junit)
	return r
}

func (r *slurmRun) pressCtrlC(t *testing.T) {
	check(t, syscall.Kill(-r.cmd.Process.Pid, syscall.SIGINT))
}
