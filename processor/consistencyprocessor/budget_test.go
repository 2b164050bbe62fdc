package consistencyprocessor

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
	"github.com/flippoint/flippoint/internal/store/storetest"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// Late steps are longer and flip more, so admitting what fits would read too low.
func TestTenfoldOverload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, hours = 200_000, 6
		type reading struct {
			at    time.Time
			total int64
		}
		var mu sync.Mutex
		var readings []reading
		model := &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
			if r.Contains("torn") && r.Choice == 0 {
				return ask
			}
			return refund
		}}
		model.Intercept = func(http.ResponseWriter, scripted.Request) bool {
			time.Sleep(time.Second)
			mu.Lock()
			defer mu.Unlock()
			readings = append(readings, reading{time.Now(), model.Usage().Tokens()})
			return false
		}
		r := newRig(t, model).start("{budget: {tokens_per_hour: 200000}, metrics_interval: 10m}")
		r.discardLogs = true

		random := rand.New(rand.NewPCG(1, 2))
		var offered, flips float64
		for number, end := 1, time.Now().Add(hours*time.Hour); time.Now().Before(end); number++ {
			steps := make([]step, 3+random.IntN(16))
			for i := range steps {
				steps[i] = step{strings.Repeat("a longer history ", 1+4*i), refund}
				if offered++; i%5 == 4 || i > 15 {
					steps[i].said += "torn"
					flips++
				}
			}
			r.send(run(number, "desk", steps...)...)
			time.Sleep(time.Duration(random.ExpFloat64() * 4.8 * float64(time.Second)))
		}
		r.stop()

		var busiest int64
		from := 0
		for _, now := range readings {
			for now.at.Sub(readings[from].at) > time.Hour {
				from++
			}
			busiest = max(busiest, now.total-readings[from].total)
		}
		scored := float64(r.sum("consistency.steps"))
		rate, used := float64(r.sum("consistency.steps", "verdict=flip"))/scored, float64(model.Usage().Tokens())/(limit*hours)
		t.Logf("overload %.1fx, busiest hour %d, used %.3f, rate %.4f against %.4f", offered/scored, busiest, used, rate, flips/offered)
		assert.Greater(t, offered/scored, 9.0)
		assert.LessOrEqual(t, busiest, int64(limit))
		assert.GreaterOrEqual(t, used, 0.85)
		assert.InDelta(t, flips/offered, rate, 0.01)
		assert.EqualValues(t, offered, int(scored)+r.sum("consistency.steps.skipped"))
	})
}

const smallBudget = "budget: {tokens_per_hour: 30000}\n"

// spendAll fills the hour, as a model that times out is charged in full.
func spendAll(r *rig, model *scripted.Model) {
	model.Intercept = func(_ http.ResponseWriter, r scripted.Request) bool {
		<-r.HTTP.Context().Done()
		return true
	}
	r.send(torn(1)...)
	time.Sleep(45 * time.Minute)
	require.Equal(r.t, 4, model.Calls())
	r.stop()
	model.Intercept = nil
}

func TestReloadKeepsTheCountAndWhatWasEarned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const config = "budget: {tokens_per_hour: 100000}"
		model := tornModel()
		r := newRig(t, model).start(config)
		time.Sleep(time.Hour)
		r.stop()
		r.start(config).send(torn(1)...)
		r.settle()
		assert.Equal(t, 2, model.Calls(), "a new process would have to earn its first call")
	})
	synctest.Test(t, func(t *testing.T) {
		model, values := tornModel(), &sync.Map{}
		r := onDisk(t, model, values, smallBudget)
		spendAll(r, model)
		values.Clear()
		r.start("storage: disk\n" + smallBudget).send(torn(7)...)
		r.settle()
		assert.Equal(t, 4, model.Calls())
		time.Sleep(time.Hour)
		assert.Equal(t, 6, model.Calls())
	})
}

func TestWithoutStorageTheFirstScoreComesSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := tornModel()
		model.IgnoreN = true
		r := newRig(t, model).start("budget: {tokens_per_hour: 1000000}")
		for number := range 10 {
			r.send(run(number+1, "desk", step{strings.Repeat("word", 5000), refund}, step{"Find order", lookup})...)
		}
		time.Sleep(3 * time.Minute)
		assert.Positive(t, r.sum("consistency.steps"))
		assert.LessOrEqual(t, model.Usage().Tokens(), int64(1_000_000*3/60))
	})
}

// With one call at a time, an agent that waits for its share could hold the endpoint's only place.
func TestAnAgentThatWaitsHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := tornModel()
		model.IgnoreN = true
		r := onDisk(t, model, &sync.Map{}, `budget: {tokens_per_hour: 100000}
endpoints: [{models: ["gpt-*"], endpoint: "http://localhost:1/v1", auth: {authenticator: scripted}, max_in_flight: 1}]`)
		r.send(run(1, "coder", step{strings.Repeat("word", 22_000), refund})...)
		r.settle()
		r.send(torn(2)...)
		r.settle()
		assert.Equal(t, []int{0, 2}, []int{r.sum("consistency.steps", "agent=coder"), r.sum("consistency.steps", "agent=desk")})
		time.Sleep(5 * time.Hour)
		assert.Equal(t, 1, r.sum("consistency.steps", "agent=coder"), "a step that costs more than the budget takes longer than an hour")
	})
}

func TestStateOfTheFirstReleaseOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, values := tornModel(), &sync.Map{}
		values.Store("budget.v1", []byte(`[{"tokens":29000,"money":0.5,"until":"2000-01-01T00:30:00Z"}]`))
		r := onDisk(t, model, values, smallBudget)
		r.send(torn(1)...)
		time.Sleep(29 * time.Minute)
		assert.Zero(t, model.Calls())
		time.Sleep(2 * time.Minute)
		assert.Equal(t, 2, model.Calls())
	})
}

type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client
	values *sync.Map
}

func (d disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}

func (d disk) Get(_ context.Context, key string) ([]byte, error) {
	value, _ := d.values.Load(key)
	saved, _ := value.([]byte)
	return saved, nil
}

func (d disk) Set(_ context.Context, key string, value []byte) error {
	d.values.Store(key, value)
	return nil
}

// onDisk is a new process, by its new id, that uses the given storage.
func onDisk(t *testing.T, model *scripted.Model, values *sync.Map, config string) *rig {
	r := newRig(t, model)
	r.host[component.MustNewID("disk")] = disk{Client: storage.NewNopClient(), values: values}
	return r.start("storage: disk\n" + config)
}

func TestStorageKeepsTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, values := tornModel(), &sync.Map{}
		spendAll(onDisk(t, model, values, smallBudget), model)
		r := onDisk(t, model, values, smallBudget)
		r.send(torn(7)...)
		r.settle()
		assert.Equal(t, 4, model.Calls())
	})
}

func TestUnreadableBudgetCountsAsSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, values := tornModel(), &sync.Map{}
		values.Store(budgetKey, []byte("{"))
		r := onDisk(t, model, values, "")
		r.send(torn(1)...)
		time.Sleep(59 * time.Minute)
		assert.Zero(t, model.Calls())
		time.Sleep(2 * time.Minute)
		assert.Equal(t, 2, r.sum("consistency.steps"))
	})
}

func TestHuntedStepsAreInRecordsAndInNoRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := onDisk(t, tornModel(), &sync.Map{}, "budget: {tokens_per_hour: 100000}\nhunt: {share: 0.5, priority_tools: [refund]}")
		for number := range 100 {
			r.send(torn(number + 1)...)
		}
		time.Sleep(time.Hour)
		fair, huntedFlips := 0, 0
		cards := r.records().Scorecards
		for _, card := range cards {
			switch {
			case card.Hunted:
				assert.Equal(t, genai.Cleared, card.Steps[0].SkipReason)
				assert.True(t, card.Steps[1].FlipPoint)
				huntedFlips++
			case card.Steps[0].Scored():
				fair++
			}
		}
		assert.Len(t, cards, 100)
		assert.Positive(t, huntedFlips)
		assert.Equal(t, fair, r.sum("consistency.steps", "verdict=flip"))
		assert.Equal(t, 2*(100-fair), r.sum("consistency.steps.skipped", "reason=budget"))
		stored, err := storetest.InMemory(t, r.records()).Totals(t.Context(), store.Selection{Window: store.Always, Facet: store.BySkip, Value: "budget"})
		require.NoError(t, err)
		assert.EqualValues(t, 2*(100-fair), store.Sum(stored).Skipped, "the page agrees with the metrics")
		assert.Positive(t, r.sum("consistency.tokens", "purpose=hunt"))
	})
}

func TestOtherRunsDoNotCrowdOutThoseWithAPriorityTool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := onDisk(t, tornModel(), &sync.Map{}, "budget: {tokens_per_hour: 100000}\nhunt: {share: 0.5, priority_tools: [refund]}")
		const runs, oneIn = 2000, 100
		for number := 1; number <= runs; number++ {
			if number%oneIn == 0 {
				r.send(torn(number)...)
			} else {
				r.send(run(number, "desk", step{"I am Zoë. Find order A-1042", lookup})...)
			}
			time.Sleep(time.Second)
		}
		r.settle()
		flips, refused := 0, 0
		for _, card := range r.records().Scorecards {
			if card.Verdict == record.Flip {
				flips++
			} else if card.Steps[0].SkipReason == genai.OverBudget {
				refused++
			}
		}
		assert.Greater(t, refused, runs/2)
		assert.Equal(t, runs/oneIn, flips)
	})
}
