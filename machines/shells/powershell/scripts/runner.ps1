# Runs the user's script. The script sees this scope, so every name in it is one that the script would not choose.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$global:OutputEncoding = [Text.UTF8Encoding]::new($false)
try { [Console]::OutputEncoding = $global:OutputEncoding } catch { }
$global:Checkride = @{
    folder = $PSScriptRoot; script = [IO.Path]::Combine($PSScriptRoot, 'script.ps1')
    # Only a strict script has this file, which lists the exit codes that it goes on past.
    isStrict = [IO.File]::Exists([IO.Path]::Combine($PSScriptRoot, 'strict')); accepted = @()
    names = @{}; functions = @{}; splitLines = @(); latest = $null; reboot = $null
}

function Read-CheckrideScript {
    if ($Checkride.isStrict) { $Checkride.accepted = [int[]][IO.File]::ReadAllLines([IO.Path]::Combine($Checkride.folder, 'strict')) }
    $text = [IO.File]::ReadAllText($Checkride.script)
    $Checkride.lines = $text -split '\r?\n'
    $tokens = $problems = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$tokens, [ref]$problems)
    foreach ($problem in $problems) { Write-CheckrideError $problem.Message $problem.Extent.StartLineNumber }
    if ($problems) { Exit-CheckrideScript 1 $problems[0].Extent.StartLineNumber $true }
    Edit-CheckrideScript $tree $text
}

function Write-CheckrideError([string] $Message, [int] $Line) {
    [Console]::Error.WriteLine($Message)
    if ($Line -lt 1) { return }
    $source = "$($Checkride.lines[$Line - 1])".Trim()
    [Console]::Error.WriteLine("At line ${Line}: " + $source.Substring(0, [Math]::Min(200, $source.Length)))
}

# Over what the file holds, which needs no room on the disk.
function Write-CheckrideProgress([string] $Words) {
    $file = [IO.File]::Open([IO.Path]::Combine($Checkride.folder, 'progress'), 'Open', 'Write', 'ReadWrite, Delete')
    try {
        $file.Write([Text.Encoding]::ASCII.GetBytes($Words.PadRight($file.Length)), 0, $file.Length)
        $file.Flush($true)
    } finally { $file.Dispose() }
}

function Exit-CheckrideScript([int] $Code, [int] $Line, [bool] $IsUnfinished) {
    Save-CheckrideReboot
    $words = @(if ($Line) { "line=$Line" }; if ($IsUnfinished) { 'unfinished' }; if ($Checkride.reboot) { 'reboot' })
    if ($Checkride.isStrict -and $words) { Write-CheckrideProgress "begun $words" }
    exit ($global:LASTEXITCODE = $Code)
}

# Whether an error came from the script's last command. One that was not found has not run at all.
function Test-CheckrideLastCommand($Failure) {
    if ($Failure.Exception -is [Management.Automation.CommandNotFoundException]) { return $false }
    $place, $tokens, $problems = $Failure.InvocationInfo, $null, $null
    if ($place.ScriptName -ne $Checkride.script) { return $Checkride.commands.Count -eq 1 }
    $tree = [Management.Automation.Language.Parser]::ParseFile($Checkride.script, [ref]$tokens, [ref]$problems)
    $Checkride.commands = @($tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true))
    $node = $tree.FindAll({ $args[0].Extent.StartLineNumber -eq $place.ScriptLineNumber -and $args[0].Extent.StartColumnNumber -eq $place.OffsetInLine }, $true)
    $node -and (Get-CheckrideFate @($node)[-1] @{ signs = @() }) -eq 'last'
}

function Exit-CheckrideFailure($Failure) {
    $data, $place = $Failure.Exception.Data, $Failure.InvocationInfo
    if ($data.Contains('CheckrideSite')) {
        $site = $Checkride.sites[$data['CheckrideSite']]
        Exit-CheckrideScript $data['ExitCode'] $site.line ($site.fate -ne 'last')
    }
    $line = if ($place.ScriptName -eq $Checkride.script) { Get-CheckrideLine $place.ScriptLineNumber } else { 0 }
    Write-CheckrideError "$Failure" $line
    Exit-CheckrideScript 1 $line ($Checkride.isStrict -and -not (Test-CheckrideLastCommand $Failure))
}

function Exit-CheckrideEnd {
    $code, $site, $line = $global:LASTEXITCODE, $Checkride.latest, 0
    if (-not $Checkride.isStrict) { exit $code }
    Save-CheckrideReboot
    if ($code -and $Checkride.hasNoExit -and $site.fate -in 'handled', 'seen') {
        if ($site.fate -eq 'handled' -or $code -in $site.excused) { $code = 0 } else { $line = $site.line }
    }
    if ($Checkride.reboot -in $Checkride.accepted -and (-not $code -or $code -in $Checkride.accepted)) { $code = $Checkride.reboot }
    Exit-CheckrideScript $code $line $false
}

$global:LASTEXITCODE = 0
Read-CheckrideScript
Write-CheckrideProgress 'begun'
# Caught inside the pipeline, so that a table which is still being laid out is not lost.
# After a script, $? is false only if it ended by `exit` with a code.
& { try { & $Checkride.script; $Checkride.hasNoExit = $? } catch { $Checkride.failure = $_ } } | Out-Default
if ($Checkride.failure) { Exit-CheckrideFailure $Checkride.failure } else { Exit-CheckrideEnd }
