-- The kernels of kernels.gcs, statement for statement.
local kernels = {}

---@param n integer
---@return integer
local function fib(n)
  if n < 2 then return n else return fib(n - 1) + fib(n - 2) end
end

---@return integer
function kernels.calls() return fib(35) end

---@return integer
function kernels.integers()
  local longest = 0
  for start = 1, 300000 do
    local n = start
    local steps = 0
    while n ~= 1 do
      if n % 2 == 0 then n = n // 2 else n = 3 * n + 1 end
      steps = steps + 1
    end
    if steps > longest then longest = steps end
  end
  return longest
end

---@return integer
function kernels.lists()
  local total = 0
  for _ = 1, 20 do
    local counts = {}
    for i = 1, 300000 do counts[i] = 0 end
    for step = 1, 20 do
      local i = 1
      while i <= 300000 do
        counts[i] = counts[i] + step
        i = i + step
      end
    end
    for i = 1, 300000 do total = total + counts[i] end
  end
  return total
end

---@return integer
function kernels.floats()
  local inside = 0
  for row = 0, 599 do
    for column = 0, 599 do
      local cx = column / 300.0 - 1.5
      local cy = row / 300.0 - 1.0
      local x = 0.0
      local y = 0.0
      local turns = 0
      while turns < 100 and x * x + y * y <= 4.0 do
        local following = x * x - y * y + cx
        y = 2.0 * x * y + cy
        x = following
        turns = turns + 1
      end
      if turns == 100 then inside = inside + 1 end
    end
  end
  return inside
end

---@return integer
function kernels.matrices()
  local n = 250
  local a, c = {}, {}
  for i = 1, n do
    a[i], c[i] = {}, {}
    for j = 1, n do a[i][j], c[i][j] = math.sqrt(i + j - 2), 0.0 end
  end
  for i = 1, n do
    for j = 1, n do
      for k = 1, n do c[i][j] = c[i][j] + a[i][k] * a[k][j] end
    end
  end
  return math.floor(c[n][n])
end

print(kernels[arg[1]]())
