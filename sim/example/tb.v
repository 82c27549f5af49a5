// A bench in plain Verilog. It posts messages, acknowledges them, and leaves sender.hex and sender.vcd.

`timescale 1ns / 1ps

module tb;
  parameter BUG = 0;

  reg clk = 0, rst = 1, post = 0;
  reg [15:0] length = 0;
  wire idle;

  wire [63:0] tx_tdata;
  wire [7:0] tx_tkeep;
  wire tx_tvalid, tx_tlast;
  reg tx_tready = 0;
  reg [63:0] rx_tdata = 0;
  reg rx_tvalid = 0, rx_tlast = 0;

  always #2 clk = !clk;

  // The port stalls in one cycle of three.
  integer cycle = 0;
  always @(posedge clk) {cycle, tx_tready} <= {cycle + 32'd1, cycle % 3 != 0};

  sender #(.BUG(BUG)) dut (
      .clk(clk), .rst(rst), .post(post), .length(length), .idle(idle),
      .m_axis_tdata(tx_tdata), .m_axis_tkeep(tx_tkeep), .m_axis_tvalid(tx_tvalid),
      .m_axis_tready(tx_tready), .m_axis_tlast(tx_tlast),
      .s_axis_tdata(rx_tdata), .s_axis_tvalid(rx_tvalid), .s_axis_tlast(rx_tlast)
  );

  ibscript_monitor #(.FILE("sender.hex"), .DATA_WIDTH(64)) monitor (
      .tx_clk(clk), .tx_rst(rst), .tx_tdata(tx_tdata), .tx_tkeep(tx_tkeep),
      .tx_tvalid(tx_tvalid), .tx_tready(tx_tready), .tx_tlast(tx_tlast),
      .rx_clk(clk), .rx_rst(rst), .rx_tdata(rx_tdata), .rx_tkeep(8'hff),
      .rx_tvalid(rx_tvalid), .rx_tready(1'b1), .rx_tlast(rx_tlast)
  );

  reg [23:0] psn = 24'hfffffc, msn = 0;

  // Takes bytes in wire order.
  task beat(input [63:0] bytes, input last);
    integer lane;
    begin
      for (lane = 0; lane < 8; lane = lane + 1) rx_tdata[8*lane+:8] = bytes[56-8*lane+:8];
      {rx_tvalid, rx_tlast} = {1'b1, last};
      @(negedge clk) rx_tvalid = 0;
    end
  endtask

  task send(input [15:0] bytes);
    begin
      @(negedge clk) {post, length} = {1'b1, bytes};
      @(negedge clk) post = 0;
      while (tx_tvalid) @(negedge clk);
      psn = psn + (bytes == 0 ? 24'd1 : ({8'd0, bytes} + 24'd255) / 24'd256);
      msn = msn + 1;
      beat({32'h1100ffff, 32'h00000012}, 0);
      beat({8'd0, psn, 8'h1f, msn}, 1);
    end
  endtask

  initial begin
    $dumpfile("sender.vcd");
    $dumpvars(0, tb);
    repeat (2) @(negedge clk);
    rst = 0;
    send(5);
    send(700);
    send(512);
    send(0);
    send(64);
    $finish;
  end
endmodule
