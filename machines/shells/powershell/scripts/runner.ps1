# Runs the user's script. The script sees this scope, so every name in it is one that the script would not choose.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$global:OutputEncoding = [Text.UTF8Encoding]::new($false)
try { [Console]::OutputEncoding = $global:OutputEncoding } catch { }
$global:Checkride = @{ folder = $PSScriptRoot; script = [IO.Path]::Combine($PSScriptRoot, 'script.ps1') }

# PowerShell does not wait for a GUI program such as msiexec, so one is run through wait.ps1. Anything else is left.
function Resolve-CheckrideProgram($Name, [switch] $Commas) {
    if ($Name -is [string] -or $Name -is [IO.FileInfo] -or $Name -is [Management.Automation.ApplicationInfo]) {
        try {
            $wanted = if ($Name -is [Management.Automation.ApplicationInfo]) { $Name.Path } else { "$Name" }
            $found = @($ExecutionContext.InvokeCommand.GetCommands($wanted, 'All', $false))
            if ($found.Count -gt 0 -and $found[0].CommandType -eq 'Application' -and (Test-CheckrideGui $found[0].Path)) {
                $Checkride.program, $Checkride.commas = $found[0].Path, $Commas
                return [IO.Path]::Combine($Checkride.folder, 'wait.ps1')
            }
        } catch { $Error.RemoveAt(0) }
    }
    , $Name
}

# The subsystem field of the PE header, whose place is written at 0x3C.
function Test-CheckrideGui([string] $Path) {
    $reader = [IO.BinaryReader]::new([IO.File]::OpenRead($Path))
    try {
        if ($reader.BaseStream.Length -lt 0x40) { return $false }
        $reader.BaseStream.Position = 0x3C
        $header = [long]$reader.ReadUInt32()
        if ($header + 94 -gt $reader.BaseStream.Length) { return $false }
        $reader.BaseStream.Position = $header
        $bytes = $reader.ReadBytes(94)
        [BitConverter]::ToUInt32($bytes, 0) -eq 0x4550 -and [BitConverter]::ToUInt16($bytes, 92) -eq 2
    } finally { $reader.Dispose() }
}

function Test-CheckrideCandidate([Management.Automation.Language.CommandAst] $Command) {
    if ($Command.InvocationOperator -eq 'Dot' -or $Command.Parent.PipelineElements.Count -ne 1) { return $false }
    if ($Command.CommandElements[0] -is [Management.Automation.Language.ScriptBlockExpressionAst]) { return $false }
    $name = $Command.GetCommandName()
    if ($name -cmatch '^[A-Z][A-Za-z]+-[A-Z]\w*$') { return $false }
    if ($name -and @($ExecutionContext.InvokeCommand.GetCommands($name, 'Alias', $false)).Count -gt 0) { return $false }
    # A script block may be on its way to a job or another machine, where these functions do not exist.
    for ($outer = $Command.Parent; $outer; $outer = $outer.Parent) {
        if ($outer -isnot [Management.Automation.Language.ScriptBlockExpressionAst]) { continue }
        $user = $outer.Parent
        if ($user -isnot [Management.Automation.Language.CommandAst] -or $user.CommandElements.Count -gt 2) { return $false }
        if ($user.CommandElements[0] -ne $outer -and $user.GetCommandName() -notin 'ForEach-Object', 'foreach', '%') { return $false }
    }
    $true
}

# Has each command that may turn out to be a GUI program looked up first. Lines keep their numbers.
function Edit-CheckrideScript {
    $text = [IO.File]::ReadAllText($Checkride.script)
    $Checkride.lines = $text -split '\r?\n'
    $tokens = $problems = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$tokens, [ref]$problems)
    foreach ($problem in $problems) { Write-CheckrideError $problem.Message $problem.Extent.StartLineNumber }
    if ($problems) { exit 1 }
    $inserts = [Collections.Generic.SortedDictionary[int, string]]::new()
    foreach ($command in $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)) {
        if (-not (Test-CheckrideCandidate $command)) { continue }
        $name = $command.CommandElements[0].Extent
        $lists = $command.CommandElements.Where({ $_ -is [Management.Automation.Language.ArrayLiteralAst] })
        $call = if ($command.InvocationOperator -eq 'Ampersand') { '' } else { '& ' }
        $inserts[$name.StartOffset] = $call + '(Resolve-CheckrideProgram '
        $inserts[$name.EndOffset] = if ($lists.Count -gt 0) { ' -Commas) ' } else { ') ' }
    }
    if ($inserts.Count -eq 0) { return }
    $edited, $at = [Text.StringBuilder]::new(), 0
    foreach ($insert in $inserts.GetEnumerator()) {
        [void]$edited.Append($text.Substring($at, $insert.Key - $at)).Append($insert.Value)
        $at = $insert.Key
    }
    $Checkride.script = [IO.Path]::Combine($Checkride.folder, 'edited.ps1')
    [IO.File]::WriteAllText($Checkride.script, $edited.Append($text.Substring($at)).ToString(), [Text.UTF8Encoding]::new($true))
}

function Write-CheckrideError([string] $Message, [int] $Line) {
    [Console]::Error.WriteLine($Message)
    if ($Line -lt 1) { return }
    $source = "$($Checkride.lines[$Line - 1])".Trim()
    [Console]::Error.WriteLine("At line ${Line}: " + $source.Substring(0, [Math]::Min(200, $source.Length)))
}

Edit-CheckrideScript
$global:LASTEXITCODE = 0
# Caught inside the pipeline, so that a table which is still being laid out is not lost.
& { try { & $Checkride.script } catch { $Checkride.failure = $_ } } | Out-Default
if (-not $Checkride.failure) { exit $global:LASTEXITCODE }
$place = $Checkride.failure.InvocationInfo
Write-CheckrideError "$($Checkride.failure)" $(if ($place.ScriptName -eq $Checkride.script) { $place.ScriptLineNumber } else { 0 })
exit 1
