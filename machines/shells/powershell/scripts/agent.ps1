# Answers requests, one a line, until its input ends. A request names a function, and its fields are only ever data.

# For a state that will pass: the host waits and asks again.
function Deny-ForNow([string] $Message) { throw [TimeoutException]::new($Message) }

# Only at its start, as in %TEMP%\setup.log. Anywhere else a percent sign is part of a name.
function Expand-Start([string] $Path) {
    $variable = [regex]::Match($Path, '^%[\w()]+%').Value
    [Environment]::ExpandEnvironmentVariables($variable) + $Path.Substring($variable.Length)
}

function Resolve-GuestPath([string] $Path) {
    $Path = Expand-Start $Path
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
}

function Start-Agent {
    Set-Location -LiteralPath $env:USERPROFILE
    $replies = [Console]::OpenStandardOutput()
    while ($null -ne ($line = $Requests.ReadLine())) {
        try {
            $request = ConvertFrom-Line $line
            $reply = & $request.call $request
            if ($null -eq $reply) { $reply = @{} }
        } catch {
            $cause = $_.Exception.GetBaseException()
            $reply = @{ error = $cause.Message; passing = [int]($cause -is [TimeoutException]) }
        }
        $bytes = [Text.Encoding]::ASCII.GetBytes("`ncheckride " + (ConvertTo-Line $reply) + "`n")
        $replies.Write($bytes, 0, $bytes.Length)
        $replies.Flush()
    }
}
