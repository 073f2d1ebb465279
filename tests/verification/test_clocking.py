import pytest

from cass_verify.clocking import find_clocking
from cass_verify.interface import Clocking

PORTS = "input clk, other, r, rst_n, clear, d, output reg q, p"
PLAIN = Clocking("clk", "posedge")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("always @* q = d;", []),
        ("always @(posedge clk) q <= d;", [PLAIN]),
        ("always @(posedge clk) if (r) q <= d;", [PLAIN]),
        (
            "always @(negedge clk) if (r) q <= 0; else q <= d;",
            [Clocking("clk", "negedge", "r", False, False)],
        ),
        (
            "always_ff @(negedge r, posedge clk) begin if (r == 1'b0) q <= 0; else q <= d; end",
            [Clocking("clk", "posedge", "r", True, True)],
        ),
        (
            "always @(posedge clk) if (rst_n) q <= d; else q <= 0;",
            [Clocking("clk", "posedge", "rst_n", False, True)],
        ),
        ("always @(posedge clk) q <= ~rst_n ? 0 : d;", [Clocking("clk", "posedge", "rst_n", False, True)]),
        (
            "always @(posedge clk) if (clear || !rst_n) q <= 0; else q <= d;"
            "always @(posedge clk) if (clear) p <= 0; else p <= d;",
            [Clocking("clk", "posedge", "rst_n", False, True)],
        ),
        (
            "always @(posedge clk) q <= d; always @(negedge other) p <= q;",
            [PLAIN, Clocking("other", "negedge")],
        ),
        ("wire gated = clk & d; always @(posedge gated) q <= d;", [Clocking()]),
        ("wire a, b; assign a = b; assign b = a; always @(posedge a) q <= d;", [Clocking()]),
    ],
)
def test_clocks_and_resets_are_read(make_design, body, expected):
    assert list(find_clocking(make_design(f"module m({PORTS}); {body} endmodule"))) == expected


def test_they_are_named_by_the_top_ports_through_wires_and_hierarchy(make_design):
    design = make_design(f"""
        module flop(input c, reset, d, output reg q);
          always @(posedge c or posedge reset) if (reset) q <= 0; else q <= d;
        endmodule
        module m({PORTS});
          wire reset = !rst_n;
          if (1) begin flop used(.c(~clk), .reset, .d, .q); end else begin flop unused(other, r, d, q); end
        endmodule""")
    assert find_clocking(design) == (Clocking("clk", "negedge", "rst_n", True, True),)
