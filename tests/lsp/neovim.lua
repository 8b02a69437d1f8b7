-- Run by neovim.sh, with main.gcs open. Positions and edits go through Neovim's own code. It quits if all is well.

local PATIENCE_MS = 20000
local exit_status
local settings = {
  cmd = { "gcs", "lsp" },
  root_dir = vim.fn.getcwd(),
  on_exit = function(status) exit_status = status end,
}
local client = (vim.lsp.start or vim.lsp.start_client)(settings)
local main = vim.api.nvim_get_current_buf()

local function expect(found, expected)
  assert(vim.deep_equal(found, expected), vim.inspect(found) .. " is not " .. vim.inspect(expected))
end

local function eventually(look, expected)
  vim.wait(PATIENCE_MS, function() return vim.deep_equal(look(), expected) end, 10)
  expect(look(), expected)
end

local function line(buffer, number) return vim.api.nvim_buf_get_lines(buffer, number - 1, number, true)[1] end

local function set_line(number, text) vim.api.nvim_buf_set_lines(0, number - 1, number, true, { text }) end

-- The code under each error of main.gcs.
local function errors()
  local function code(it) return (line(main, it.lnum + 1) or ""):sub(it.col + 1, it.end_col) end
  return vim.tbl_map(code, vim.diagnostic.get(main))
end

local function move_to(pattern)
  vim.cmd("goto 1")
  assert(vim.fn.search(pattern) > 0, pattern)
end

local function ask(method, more)
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), more or {})
  return assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, PATIENCE_MS)[client].result, method)
end

local function file_name() return vim.fn.expand("%:t") end

vim.o.hidden = true
vim.lsp.buf_attach_client(main, client)
eventually(errors, { "wrong" })

move_to("size")
assert(ask("hover").contents.value:find("`4MB`", 1, true))
expect(vim.tbl_map(function(symbol) return symbol.name end, ask("documentSymbol")), { "size", "program" })

-- A half-typed line, in a block that is not closed.
set_line(5, '  bcast(1, using: "bino"')
eventually(function() return #errors() end, 3)
move_to('bino\\zs"')
local labels = vim.tbl_map(function(item) return item.label end, ask("completion"))
assert(vim.tbl_contains(labels, "binomial"), vim.inspect(labels))
expect(ask("signatureHelp").activeParameter, 3)

set_line(4, 'print( "😀",double(1) )')
set_line(5, "bcast(1) }")
eventually(errors, {})
vim.lsp.util.apply_text_edits(ask("formatting", { options = { tabSize = 2, insertSpaces = true } }), main, "utf-16")
expect(vim.api.nvim_buf_get_lines(main, 3, -1, true), { '  print("😀", double(1))', "  bcast(1)", "}" })

move_to("double(1")
expect(#ask("references", { context = { includeDeclaration = true } }), 3)
vim.lsp.buf.definition()
eventually(file_name, "lib.gcs")
expect(vim.api.nvim_win_get_cursor(0), { 2, 3 })

-- An unsaved change of the imported file reaches its importer.
local library = vim.api.nvim_get_current_buf()
vim.lsp.buf_attach_client(library, client)
set_line(2, "fn double() { 2 }")
eventually(errors, { "double(2MB)", "double(1)" })
set_line(2, "fn double(x) { 2 * x }")
eventually(errors, {})

vim.lsp.buf.rename("größer")
eventually(function() return line(main, 4) end, '  print("😀", größer(1))')
eventually(function() return line(library, 2) end, "fn größer(x) { 2 * x }")

vim.api.nvim_set_current_buf(main)
move_to("bcast")
vim.lsp.buf.definition()
eventually(file_name, "bcast.gcs")
expect(vim.fn.expand("<cword>"), "bcast")

vim.lsp.stop_client(client)
eventually(function() return exit_status end, 0)
vim.cmd("qall!")
