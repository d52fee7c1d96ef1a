-- Drives `mutandis lsp` from Neovim, with the set-up that the manual gives.

local function await(what, holds)
  assert(vim.wait(120000, holds, 20), "never happened: " .. what)
end

local function misses()
  local all = vim.diagnostic.get(0)
  table.sort(all, function(a, b) return a.lnum < b.lnum end)
  return all
end

local function marked(miss)
  return vim.api.nvim_buf_get_text(0, miss.lnum, miss.col, miss.end_lnum, miss.end_col, {})[1]
end

local function go_to(miss)
  vim.api.nvim_win_set_cursor(0, { miss.lnum + 1, miss.col })
end

local function hover()
  local position = vim.lsp.util.make_position_params(0, "utf-16")
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/hover", position, 60000))
  return answer.result.contents.value
end

local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find(title) end })
end

vim.o.swapfile = false
vim.lsp.config("mutandis", {
  cmd = { "mutandis", "lsp" },
  filetypes = { "python", "java", "kotlin", "c", "cpp" },
  root_markers = { "mutandis.toml", ".git" },
})
vim.lsp.enable("mutandis")
vim.cmd("filetype on")
vim.cmd.edit("sums.py")

await("two misses show", function() return #misses() == 2 end)
assert(marked(misses()[1]) == "-" and marked(misses()[2]) == "*", vim.inspect(misses()))
assert(misses()[2].message == "Tests pass even when * becomes / in mul()", misses()[2].message)

-- A miss follows its line through edits that are not saved.
vim.api.nvim_buf_set_lines(0, 0, 0, false, { "# new" })
await("the misses move", function() return misses()[2].lnum == 10 end)
go_to(misses()[2])
assert(hover():find("reached by: tests/test_sums.py::test_mul", 1, true), hover())
await("the evidence shows", function() return hover():find("inputs seen") end)

act("^Add a test")
await("the new test catches its miss", function() return #misses() == 1 end)
go_to(misses()[1])
act("^Ignore.*makes no difference")
await("the ignored miss goes", function() return #misses() == 0 end)
io.stdout:write("all is well\n")
