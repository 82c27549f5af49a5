// Writes the frames of two AXI-Stream ports to a hex dump, which `ibscript verify FILE` judges.
// It is Verilog-2001, and for simulation only.

`timescale 1ns / 1ps

module ibscript_monitor #(
    parameter FILE = "ibscript.hex",
    parameter DATA_WIDTH = 64,
    // 0 if the first byte is tdata[7:0], as AXI-Stream has it, and 1 if it is in the top bits.
    parameter FIRST_BYTE_HIGH = 0,
    parameter MAX_BYTES = 16384
) (
    // What the design sends.
    input wire                    tx_clk,
    input wire                    tx_rst,
    input wire [  DATA_WIDTH-1:0] tx_tdata,
    input wire [DATA_WIDTH/8-1:0] tx_tkeep,
    input wire                    tx_tvalid,
    input wire                    tx_tready,
    input wire                    tx_tlast,
    // What it receives.
    input wire                    rx_clk,
    input wire                    rx_rst,
    input wire [  DATA_WIDTH-1:0] rx_tdata,
    input wire [DATA_WIDTH/8-1:0] rx_tkeep,
    input wire                    rx_tvalid,
    input wire                    rx_tready,
    input wire                    rx_tlast
);
  integer file;

  initial begin
    file = $fopen(FILE, "w");
    if (file == 0) begin
      $display("ERROR: %m cannot write %0s", FILE);
      $finish;
    end
    // The first line makes the file a dump to ibscript, even if no frame follows.
    $fwrite(file, "# ibscript:\n# Time in ns, direction and bytes, from %m\n");
  end

  ibscript_monitor_port #("rx", DATA_WIDTH, FIRST_BYTE_HIGH, MAX_BYTES) rx (
      file, rx_clk, rx_rst, rx_tdata, rx_tkeep, rx_tvalid, rx_tready, rx_tlast
  );
  ibscript_monitor_port #("tx", DATA_WIDTH, FIRST_BYTE_HIGH, MAX_BYTES) tx (
      file, tx_clk, tx_rst, tx_tdata, tx_tkeep, tx_tvalid, tx_tready, tx_tlast
  );
endmodule

// Writes the frames of one port to a file that is open.
module ibscript_monitor_port #(
    parameter DIRECTION = "tx",
    parameter DATA_WIDTH = 64,
    parameter FIRST_BYTE_HIGH = 0,
    parameter MAX_BYTES = 16384
) (
    input wire [            31:0] file,
    input wire                    clk,
    input wire                    rst,
    input wire [  DATA_WIDTH-1:0] tdata,
    input wire [DATA_WIDTH/8-1:0] tkeep,
    input wire                    tvalid,
    input wire                    tready,
    input wire                    tlast
);
  localparam LANES = DATA_WIDTH / 8;

  reg [7:0] frame[0:MAX_BYTES-1];
  integer length = 0;
  integer i, lane;

  function is_known(input value);
    is_known = value === 1'b0 || value === 1'b1;
  endfunction

  // ibscript refuses this line, so that a dump which lacks a frame cannot pass.
  task give_up(input [8*24-1:0] why);
    begin
      $display("ERROR: %m at %0.3f ns: %0s", $realtime, why);
      $fwrite(file, "%0s %0s at %0.3f ns\n", why, DIRECTION, $realtime);
      $fflush(file);
      length = 0;
    end
  endtask

  task write_frame;
    begin
      $fwrite(file, "%0.3f %0s ", $realtime, DIRECTION);
      for (i = 0; i < length; i = i + 1) begin
        if (is_known(^frame[i])) $fwrite(file, "%h", frame[i]);
        else $fwrite(file, "xx");
      end
      $fwrite(file, "\n");
      $fflush(file);
      length = 0;
    end
  endtask

  // Until the first reset tvalid is unknown, and so that matters only inside a frame.
  always @(posedge clk) begin
    if (rst === 1'b1) length = 0;
    else if (tready !== 1'b0 && (tvalid === 1'b1 || tvalid !== 1'b0 && length > 0)) begin
      if (!is_known(tvalid)) give_up("tvalid_is_unknown");
      else if (!is_known(tready)) give_up("tready_is_unknown");
      else if (!is_known(^tkeep)) give_up("tkeep_is_unknown");
      else if (!is_known(tlast)) give_up("tlast_is_unknown");
      else begin
        for (i = 0; i < LANES; i = i + 1) begin
          lane = FIRST_BYTE_HIGH != 0 ? LANES - 1 - i : i;
          if (tkeep[lane]) begin
            if (length < MAX_BYTES) frame[length] = tdata[8*lane+:8];
            length = length + 1;
          end
        end
        if (length > MAX_BYTES) give_up("frame_exceeds_MAX_BYTES");
        else if (tlast && length > 0) write_frame;
      end
    end
  end
endmodule

`resetall
