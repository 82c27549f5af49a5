-- Counts unaligned RDMA addresses, as aligned.star does.
local va_field = Field.new("infiniband.reth.va")
local tap = Listener.new("frame", "infiniband.reth.va")
local findings = 0

function tap.packet()
    if va_field().value:lower() % 8 ~= 0 then
        findings = findings + 1
    end
end

function tap.draw()
    print(findings)
end
