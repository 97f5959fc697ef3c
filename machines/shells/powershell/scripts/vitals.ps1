# The rows of domain/watchdog/vitals.ts. It writes nothing, so it works on a full disk too.
function Read-Vitals([hashtable] $Request) {
    $claim = "$(Read-Text (Get-CommandFile $Request 'claim'))".Split([char]' ')
    $all = @{}
    foreach ($process in Get-CimInstance -ClassName Win32_Process) { $all["$($process.ProcessId)"] = $process }
    $rows = [Collections.Generic.List[string]]::new()
    [long] $own = [long] $others = [long] $moved = 0
    foreach ($process in $all.Values) {
        $up = $process
        for ($depth = 0; $up -and "$($up.ProcessId)" -ne $claim[1] -and $depth -lt 64; $depth++) { $up = $all["$($up.ParentProcessId)"] }
        $isOwn = $up -and "$($up.ProcessId)" -eq $claim[1]
        $cpu = [long](([long]$process.KernelModeTime + [long]$process.UserModeTime) / 10000)
        if ($isOwn) { $own += $cpu }
        # These are mostly Checkride's own looks.
        elseif ($process.ProcessId -gt 4 -and $process.Name -notmatch '^(powershell|pwsh|conhost|winrshost|wsmprovhost|WmiPrvSE|sshd.*)\.exe$') {
            $others += $cpu
            $moved += [long]$process.ReadTransferCount + [long]$process.WriteTransferCount
        }
        if (-not $isOwn -and $all.ContainsKey("$($process.ParentProcessId)")) { continue }
        $mark = if ($process.SessionId -eq 0 -and (Test-GuiProgram $process.ExecutablePath)) { 'hidden' } else { '' }
        if (-not $isOwn -and -not $mark) { continue }
        $kind = if ($isOwn) { 'process' } else { 'orphan' }
        $rows.Add(($kind, $process.ProcessId, $process.Name, [long]$process.WriteTransferCount, $mark, ("$($process.CommandLine)" -replace '\s', ' ')) -join "`t")
    }
    if ($all.Count -gt 0) { $rows.Add(('counters', [long]([DateTime]::UtcNow.Ticks / 10000), $own, $others, $moved, 0) -join "`t") }
    foreach ($disk in Get-CimInstance -ClassName Win32_LogicalDisk) {
        if ($disk.DriveType -ne 3 -or -not $disk.Size) { continue }
        $rows.Add(('disk', $disk.DeviceID, [long](($disk.Size - $disk.FreeSpace) / 1KB), [long]($disk.FreeSpace / 1KB)) -join "`t")
    }
    @{ rows = $rows -join "`n" }
}

# The subsystem field of the PE header, whose place is written at 0x3C.
function Test-GuiProgram([string] $Path) {
    try { $reader = [IO.BinaryReader]::new((Open-File $Path Open Read)) } catch { return $false }
    try {
        $reader.BaseStream.Position = 0x3C
        $reader.BaseStream.Position = $reader.ReadUInt32()
        $bytes = $reader.ReadBytes(94)
        [BitConverter]::ToUInt32($bytes, 0) -eq 0x4550 -and [BitConverter]::ToUInt16($bytes, 92) -eq 2
    } catch { $false } finally { $reader.Dispose() }
}
