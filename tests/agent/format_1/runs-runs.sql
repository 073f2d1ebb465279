BEGIN TRANSACTION;
CREATE TABLE candidates (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL, attempt TEXT NOT NULL,
    PRIMARY KEY (run, number));
INSERT INTO "candidates" VALUES('00000001',1,'{"number": 1, "round": 1, "kind": "sample", "parent": null, "prompt": "You write short, correct, synthesizable SystemVerilog that does exactly what the specification says and nothing more. Declare inner signals first. Drive each signal from one place. Write no comments and no testbench. Write in this style:\n```systemverilog\nmodule total (input wire ck, input wire clear, input wire [3:0] d, output logic big);\n  logic [7:0] sum;\n  always_ff @(posedge ck)\n    if (clear) sum <= 0;\n    else sum <= sum + d;\n  assign big = sum > 8''d99;\nendmodule\n```\n\n# Event counter\n\nModule `counter` counts events.\n\n| Port    | Direction | Width | Meaning                          |\n|---------|-----------|-------|----------------------------------|\n| `clk`   | input     | 1     | clock, rising edge               |\n| `rst`   | input     | 1     | synchronous reset, active high   |\n| `en`    | input     | 1     | count on this clock edge         |\n| `count` | output    | 8     | events so far                    |\n\nReset sets `count` to 0. Otherwise `count` goes up by one when `en` is high, and wraps from 255 to 0.\n\nWrite the module `counter`.\nRegisters that are reset use `always_ff @(posedge clk)` and begin with `if (rst)`.\n\n```systemverilog\nmodule counter (\n  input wire clk,\n  input wire rst,\n  input wire en,\n  output logic [7:0] count\n);", "answer": "\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule\n", "tokens": 210, "answer_tokens": 13, "code": "module counter (\n  input wire clk,\n  input wire rst,\n  input wire en,\n  output logic [7:0] count\n);\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule\n", "verdict": "verified", "reason": "passed tb.sv (6,001 ns), which was shown able to fail", "failed_check": null, "progress": 0.0, "warnings": 0}');
INSERT INTO "candidates" VALUES('00000002',1,'{"number": 1, "round": 1, "kind": "sample", "parent": null, "prompt": "You write short, correct, synthesizable SystemVerilog that does exactly what the specification says and nothing more. Declare inner signals first. Drive each signal from one place. Write no comments and no testbench. Write in this style:\n```systemverilog\nmodule total (input wire ck, input wire clear, input wire [3:0] d, output logic big);\n  logic [7:0] sum;\n  always_ff @(posedge ck)\n    if (clear) sum <= 0;\n    else sum <= sum + d;\n  assign big = sum > 8''d99;\nendmodule\n```\n\n# Event counter\n\nModule `counter` counts events.\n\n| Port    | Direction | Width | Meaning                          |\n|---------|-----------|-------|----------------------------------|\n| `clk`   | input     | 1     | clock, rising edge               |\n| `rst`   | input     | 1     | synchronous reset, active high   |\n| `en`    | input     | 1     | count on this clock edge         |\n| `count` | output    | 8     | events so far                    |\n\nReset sets `count` to 0. Otherwise `count` goes up by one when `en` is high, and wraps from 255 to 0.\n\nWrite the module `counter`.\nRegisters that are reset use `always_ff @(posedge clk)` and begin with `if (rst)`.\n\n```systemverilog\nmodule counter (\n  input wire clk,\n  input wire rst,\n  input wire en,\n  output logic [7:0] count\n);", "answer": "\nalways @(posedge clk) count <= rst ? 0 : count + 1;\nendmodule\n", "tokens": 210, "answer_tokens": 13, "code": "module counter (\n  input wire clk,\n  input wire rst,\n  input wire en,\n  output logic [7:0] count\n);\nalways @(posedge clk) count <= rst ? 0 : count + 1;\nendmodule\n", "verdict": "failed", "reason": "tb.sv rejects it at 21 ns: MISMATCH on count: expected 0, got 1", "failed_check": "testbench", "progress": 0.02056807051909892, "warnings": 0}');
CREATE TABLE runs (
    id TEXT PRIMARY KEY, started TEXT NOT NULL, top TEXT NOT NULL, model TEXT NOT NULL, profile TEXT,
    spec TEXT NOT NULL, request TEXT NOT NULL, verdict TEXT, result TEXT);
INSERT INTO "runs" VALUES('00000001','2027-01-02T16:34:47+00:00','counter','scripted',NULL,'# Event counter

Module `counter` counts events.

| Port    | Direction | Width | Meaning                          |
|---------|-----------|-------|----------------------------------|
| `clk`   | input     | 1     | clock, rising edge               |
| `rst`   | input     | 1     | synchronous reset, active high   |
| `en`    | input     | 1     | count on this clock edge         |
| `count` | output    | 8     | events so far                    |

Reset sets `count` to 0. Otherwise `count` goes up by one when `en` is high, and wraps from 255 to 0.
','{"testbenches": ["EXAMPLES/counter/tb.sv"], "reference": [], "with": [], "output": [], "options": {"model": "ibm-granite/granite-3.3-2b-instruct", "device": null, "memory_gb": null, "profile": null, "no_steer": false, "seed": null, "candidates": 1, "rounds": null, "max_tokens": null, "include": [], "define": [], "filelist": [], "param": [], "timeout": null, "proof_timeout": null, "pass_pattern": null, "fail_pattern": null, "python": null, "icarus": null}}','verified','{"verdict": "verified", "top": "counter", "design": "data/runs/00000001/counter.sv", "reason": "passed tb.sv (6,001 ns), which was shown able to fail", "checks": [{"name": "lint", "status": "pass", "detail": ""}, {"name": "safety", "status": "pass", "detail": ""}, {"name": "interface", "status": "pass", "detail": "the 4 ports of the spec"}, {"name": "testbench", "status": "pass", "detail": "passed tb.sv (6,001 ns), which was shown able to fail"}, {"name": "style", "status": "pass", "detail": ""}, {"name": "synthesis", "status": "pass", "detail": "2 word-level cells in Yosys", "cells": 2}], "run": "00000001", "model": "scripted", "profile": null, "candidates": 1, "tokens": 210, "seconds": 0.4, "interrupted": false}');
INSERT INTO "runs" VALUES('00000002','2027-01-02T16:34:50+00:00','counter','scripted',NULL,'# Event counter

Module `counter` counts events.

| Port    | Direction | Width | Meaning                          |
|---------|-----------|-------|----------------------------------|
| `clk`   | input     | 1     | clock, rising edge               |
| `rst`   | input     | 1     | synchronous reset, active high   |
| `en`    | input     | 1     | count on this clock edge         |
| `count` | output    | 8     | events so far                    |

Reset sets `count` to 0. Otherwise `count` goes up by one when `en` is high, and wraps from 255 to 0.
','{"testbenches": ["EXAMPLES/counter/tb.sv"], "reference": [], "with": [], "output": [], "options": {"model": "ibm-granite/granite-3.3-2b-instruct", "device": null, "memory_gb": null, "profile": null, "no_steer": false, "seed": null, "candidates": 1, "rounds": null, "max_tokens": null, "include": [], "define": [], "filelist": [], "param": [], "timeout": null, "proof_timeout": null, "pass_pattern": null, "fail_pattern": null, "python": null, "icarus": null}}',NULL,NULL);
COMMIT;
PRAGMA user_version = 1;
