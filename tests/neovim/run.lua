-- Runs the tests of editors/neovim against the `futhark-ir` on PATH. scripts/test-neovim starts it.
package.path = vim.fs.dirname(arg[0]) .. '/?.lua;' .. package.path
local driver = require('driver')

local failures = 0
for _, group in ipairs({ 'protocol', 'commands' }) do
  for name, test in vim.spairs(require(group)) do
    local passed, failure = xpcall(test, debug.traceback)
    io.write(passed and 'ok    ' or 'FAIL  ', name, '\n', passed and '' or failure .. '\n')
    failures = failures + (passed and 0 or 1)
    driver.reset()
  end
end
vim.cmd.cquit({ count = math.min(failures, 1), bang = true })
