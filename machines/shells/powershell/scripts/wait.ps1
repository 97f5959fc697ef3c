# Stands in for a GUI program that the script calls: starts it, waits, and exits with its code.
Set-StrictMode -Off
$program = $Checkride.program

function Format-Argument([string] $Text) {
    # It is one argument as it stands: it is plain, or its author quoted it.
    if ($Text -match '^[^\s"]+\z|^[^\s"]*"[^"]*"\z') { return $Text }
    # msiexec wants NAME="a b", not "NAME=a b". Other programs read both alike.
    $name = [regex]::Match($Text, '^[-/]{0,2}[\w.-]+=').Value
    $value = $Text.Substring($name.Length)
    $isMsiexec = [IO.Path]::GetFileNameWithoutExtension($program) -eq 'msiexec'
    $escaped = if ($isMsiexec) { $value.Replace('"', '""') } else { $value -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1' }
    $name + '"' + $escaped + '"'
}

$line, $isVerbatim, $gap = '', $false, ''
foreach ($argument in $args) {
    if ($null -eq $argument) { continue }
    if ('--%' -eq $argument) { $isVerbatim = $true; continue }
    $words = if ($isVerbatim) { [Environment]::ExpandEnvironmentVariables($argument) }
        elseif ($Checkride.commas) { Format-Argument (@($argument) -join ',') }
        else { foreach ($item in @($argument)) { Format-Argument "$item" } }
    $line += $gap + ($words -join ' ')
    # PowerShell hands a script -name:value as two arguments.
    $gap = if ("$argument" -match '^-[\w-]+:$') { '' } else { ' ' }
}

$info = [Diagnostics.ProcessStartInfo]::new($program, $line)
$info.UseShellExecute = $false
$info.WorkingDirectory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
# 1618 means that Windows Installer was busy and did nothing, so the program alone is tried again.
$clock = [Diagnostics.Stopwatch]::StartNew()
for ($pause = 1; ; $pause = [Math]::Min(30, $pause * 2)) {
    $process = [Diagnostics.Process]::Start($info)
    $process.WaitForExit()
    if ($process.ExitCode -ne 1618 -or $clock.Elapsed.TotalHours -ge 1) { exit $process.ExitCode }
    [Console]::Error.WriteLine("Another installation is running (1618). Trying again in $pause s.")
    [Threading.Thread]::Sleep($pause * 1000)
}
