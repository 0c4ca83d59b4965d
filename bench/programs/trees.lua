-- Usage: lua trees.lua NODES
-- Builds and walks binary trees of several depths until it has made that many nodes.
local function build(depth)
    if depth == 0 then
        return {}
    end
    return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
    return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1
end

local nodes, trees = 0, 0
while nodes < tonumber(arg[1]) do
    nodes = nodes + count(build(4 + trees % 10))
    trees = trees + 1
end
print(trees .. " trees, " .. nodes .. " nodes")
