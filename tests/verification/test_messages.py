import pytest
from hypothesis import given
from hypothesis import strategies as st

from cass_verify.testbench.messages import Setting, may_reject, rejects

ALWAYS = """
FAIL
FAILED
Test failed
test FAILED!
*** TEST FAILED ***
ERROR: q is 3
Error: 0 != 1
error at time 30: q=1
[ERROR] wrong sum
[120 ns] ERROR: wrong sum
         0 ERROR: q is 3
MISMATCH at 35: expected 1 got 0
Mismatch: a=0 b=1
TIMEOUT
Timeout!
Simulation timeout
simulation timed out
TIMEOUT waiting for done
FAIL: 0 + 0 = 1
FAILED: 0 + 0 = 1
Test 0 failed
vector 0 FAILED
Test 3: FAIL
Test 3: ERROR expected 4
expected 1 got 0 FAILED
a=0 b=0 y=0 FAIL
y = 0 ERROR
Result: FAIL
RESULT=FAIL
status=ERROR
TEST_FAILED
3 errors
1 error
2 error(s) found
Errors: 3
errors=3
error_count = 12
num_errors: 2
err_cnt=1
Mismatches: 4 in 20 samples
30 passed, 2 failed
Passed: 30 Failed: 2
PASS=30 FAIL=2
PASS 30 FAIL 2
Tests: 32, failures: 1
2/32 tests failed
2 of 32 checks failed
Test completed with errors
Finished with 10 mismatches
Some tests failed
not ok 3 - carry
ERROR: no error flag after overflow
FAIL: timeout test did not pass
0 errors in add, 2 errors in sub
Output mismatch
✗ FAIL overflow
Checking overflow... FAILED
Total mismatched samples is 7 out of 20 samples
Failed test cases : 1
errors = 0x00000001
errors = 0000000a
UVM_ERROR :    2
Tests failed .... 3
| Failed | 1 |
Mismatches (4)
FAIL - 0 + 0
"""

NEVER = """
PASS
All tests passed
32 passed, 0 failed
Passed: 32 Failed: 0
Passed: 32, Failed: 0, Total: 32
Total: 32 Errors: 0
PASS=32 FAIL=0
PASS: 32 FAIL: 0
PASS 32 FAIL 0
0 errors
0 ERRORS
0 error(s), 0 warning(s)
Errors: 0
ERRORS = 0
Error count: 0
error_count=0
Mismatches: 0 in 200 samples
Hint: Total mismatched samples is 0 out of 20 samples
Hint: Output 'q' has no mismatches.
No errors found
Finished without errors
no errors or mismatches
0/32 tests failed
32/32 tests passed
Test 3/10 passed
t=30 error=1 done=0
ERROR=1 DONE=0
error=1
error = x
timeout=1
TIMEOUT = 100
parity_error=1 frame_error: 1
state=ERROR
state S_ERROR
PASS: error flag raised on overflow
[PASS] write fails when full
timeout test passed
Test 4: error injection ... OK
Test 4: PASS (timeout handled)
frame error detected as expected
Testing error injection
Checking timeout behaviour
=== Test 3: timeout recovery ===
--- ERROR INJECTION TEST ---
Starting fail-safe controller testbench
error-free run
Failed test cases : 0
errors = 0x00000000
UVM_ERROR :    0
Errors - 0
Errors -> 0
Mismatches (0)
writing error.log
"""


@pytest.mark.parametrize("setting", [Setting.PLAIN, Setting.GUARDED])
def test_complaints_reject(setting):
    lines = ALWAYS.strip("\n").splitlines()
    assert [line for line in lines if not (may_reject(line) and rejects(line, setting))] == []


@pytest.mark.parametrize("setting", list(Setting))
def test_zero_counts_banners_and_signals_do_not(setting):
    assert [line for line in NEVER.strip().splitlines() if rejects(line, setting)] == []


@pytest.mark.parametrize(
    ("line", "lenient", "harsh"),
    [
        ("Test 3: TIMEOUT", Setting.BANNER, Setting.PLAIN),
        ("This testbench prints FAIL on a mismatch", Setting.BANNER, Setting.PLAIN),
        ("Test 2: parity error", Setting.PLAIN, Setting.GUARDED),
        ("| Failed | 0 |", Setting.PLAIN, Setting.GUARDED),
        ("Tests failed ........ 0", Setting.PLAIN, Setting.GUARDED),
        ("FAIL: 0", Setting.PLAIN, Setting.GUARDED),
        ("30/32 tests passed", Setting.BANNER, Setting.PLAIN),
    ],
)
def test_where_a_line_was_printed_settles_a_doubt(line, lenient, harsh):
    assert not rejects(line, lenient)
    assert rejects(line, harsh)


@pytest.mark.parametrize(
    ("line", "port"), [("err_count=3", "err_count"), ("t=5 fail=1", "fail"), ("error: 1", "error")]
)
def test_a_port_of_the_design_is_no_count(line, port):
    assert rejects(line, Setting.PLAIN)
    assert not rejects(line, Setting.PLAIN, {port})


@given(
    st.sampled_from(
        [
            "{p} passed, {n} failed",
            "Passed: {p:>11} Failed: {n:>11}",
            "pass={p} fail={n}",
            "== {n} errors in {p} checks ==",
            "Total errors: {n:>11}",
            "Tests run: {p}, Failures: {n}",
            "mismatch_count={n}",
        ]
    ),
    st.integers(0, 10**6),
    st.sampled_from([0, 0, 1, 10, 100, 4096]),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_a_count_rejects_exactly_when_it_is_not_zero(template, passed, errors, case):
    assert rejects(case(template.format(p=passed, n=errors)), Setting.PLAIN) == (errors > 0)


def test_a_long_run_of_labels_is_read_in_one_pass():
    labels = "".join(f"[{number}]" for number in range(300))
    assert rejects(f"{labels} ERROR: q", Setting.BANNER)
    assert not rejects(f"{labels} the error flag", Setting.PLAIN)
