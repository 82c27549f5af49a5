load("builtin:checks/_testing_nvme.star", "admin", "completion", "keyed", "le", "read", "session", "write")

def findings(t, **options):
    return [f.rule for f in verify("nvme.star", t, **options).findings]

READ = session(read(1), write(512), completion(1))

def test_a_slow_read():
    assert.eq(findings(READ), [])
    assert.eq(findings(READ, params = {"read_latency": 10 * us}), ["acme.nvme-latency"])
    assert.eq(verify("nvme.star", READ).histograms["NVMe command latency"].max, 40 * us)

def test_a_worn_target():
    def log(spare):
        return session(admin(1, 0x02, "c500" + le(1, 4), keyed(8)), write(le(spare, 4) + le(9, 4)), completion(1), qid = 0)

    assert.eq(findings(log(1)), [])
    assert.eq(findings(log(0)), ["acme.nvme-wear"])

def test_the_shipped_rules_run_too():
    assert.eq(findings(session(read(1), completion(1))), ["io.residual"])
