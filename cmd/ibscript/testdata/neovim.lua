-- What a user of Neovim does with a script whose one line has the misspelt field "opcod".
local function say(what, text) io.stdout:write(what, ": ", text, "\n") end
local function await(what, condition) assert(vim.wait(60000, condition, 10), "no " .. what) end
local function press(keys) vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), "x", false) end

local _, failure = pcall(function()
  await("error", function() return #vim.diagnostic.get(0) > 0 end)
  local problem = vim.diagnostic.get(0)[1]
  say("error", vim.api.nvim_get_current_line():sub(problem.col + 1, problem.end_col) .. ": " .. problem.message)

  vim.api.nvim_win_set_cursor(0, { 1, problem.col + 2 })
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", vim.lsp.util.make_position_params(0, "utf-16"), 60000))
  for _, item in ipairs(answer.result.items) do
    say("completion", item.label)
  end

  vim.ui.select = function(choices, _, choose) choose(choices[1], 1) end
  press("gra")
  await("fix", function() return #vim.diagnostic.get(0) == 0 end)
  say("fixed", vim.api.nvim_get_current_line())

  await("count", function()
    vim.cmd("doautocmd TextChanged")
    return #vim.lsp.codelens.get(0) > 0
  end)
  say("count", vim.lsp.codelens.get(0)[1].command.title)

  vim.api.nvim_win_set_cursor(0, { 1, problem.col + 2 })
  press("gd")
  await("definition", function() return vim.fn.expand("%:e") == "dec" end)
  say("definition", vim.bo.filetype .. ": " .. vim.fn.expand("<cword>"))
end)
say("failure", tostring(failure))
vim.cmd("qall!")
