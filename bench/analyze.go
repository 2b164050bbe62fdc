package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

const (
	analyzedRuns = 200
	modelLatency = 500 * time.Millisecond
)

var altkRuns = flag.Int("altk-runs", 6, "of the 200 runs of analyze, how many ALTK-Evolve is timed on; all take most of an hour")

// analyze times both tools side by side. They mostly wait for the model, so neither slows the other.
func (b *bench) analyze() {
	path, _, _ := b.export(analyzedRuns, b.agentRun)
	ourModel, theirModel := b.slowModel(), b.slowModel()
	defer ourModel.Close()
	defer theirModel.Close()
	timed := min(max(*altkRuns, 1), analyzedRuns)
	var output bytes.Buffer
	peer := b.altkOn(timed, theirModel.URL+"/v1")
	peer.Stdout = &output
	failOn(peer.Start())
	defer peer.Process.Kill() //nolint:errcheck // it has ended, unless analyze failed

	ours := runCLI("analyze", path, "--endpoint", ourModel.URL+"/v1")
	steps, theirSteps, timedSteps := 0, 0, 0
	for number := range analyzedRuns {
		n := len(b.airline.Run(number).Steps())
		steps, theirSteps = steps+n, theirSteps+min(n, altkMaxSteps)
		if number < timed {
			timedSteps = theirSteps
		}
	}
	ours.mustFindAllStable(steps)
	report("seconds for analyze", ours.wall.Seconds(), noTarget, "%d steps, %s, %.0f s of CPU", steps, ourModel, ours.cpu.Seconds())

	if err := peer.Wait(); err != nil {
		b.summary.skip(analyzeTime, fmt.Sprint("ALTK-Evolve did not run: ", err))
		return
	}
	if theirModel.model.Samples() != 5*timedSteps {
		failOn(fmt.Errorf("ALTK-Evolve drew %d samples of %d steps", theirModel.model.Samples(), timedSteps))
	}
	name, seconds := gjson.Get(output.String(), "name").Str, gjson.Get(output.String(), "seconds").Float()
	report("seconds for "+name, seconds, noTarget, "the first %d runs: %d steps, %s", timed, timedSteps, theirModel)
	seconds *= float64(theirSteps) / float64(timedSteps)
	unit := "of its time"
	if timed < analyzedRuns {
		unit += fmt.Sprintf(", scaled up from %d runs", timed)
	}
	report("wall time of analyze, against "+name, ours.wall.Seconds()/seconds, atMost(0.1), "%.0f s for its %d steps", seconds, theirSteps)
	b.summary.add(analyzeTime, ours.wall.Seconds()/seconds, unit, atMost(0.1))
}

func (b *bench) altkOn(runs int, endpoint string) *exec.Cmd {
	var input bytes.Buffer
	for number := range runs {
		run := b.airline.Run(number)
		failOn(json.NewEncoder(&input).Encode(map[string]any{"messages": run.Messages, "tools": run.ChatTools()}))
	}
	cmd := exec.Command("eval/python.sh", "eval/altk_time.py")
	cmd.Env = append(os.Environ(), "OPENAI_BASE_URL="+endpoint, "OPENAI_API_KEY=none")
	cmd.Stdin, cmd.Stderr = &input, os.Stderr
	return cmd
}

// slowServer gives one sample a call, as production answered, after modelLatency.
type slowServer struct {
	*httptest.Server
	model          scripted.Model
	mu             sync.Mutex
	inFlight, peak int
}

func (b *bench) slowModel() *slowServer {
	s := &slowServer{}
	s.model.IgnoreN, s.model.Answer = true, b.asRecorded
	s.model.Intercept = func(http.ResponseWriter, scripted.Request) bool {
		s.count(1)
		defer s.count(-1)
		time.Sleep(modelLatency)
		return false
	}
	s.Server = httptest.NewServer(&s.model)
	return s
}

func (s *slowServer) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight += change
	s.peak = max(s.peak, s.inFlight)
}

func (s *slowServer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Sprintf("%d calls, up to %d at once", s.model.Calls(), s.peak)
}
