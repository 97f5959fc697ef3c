# One function for each task. Arguments arrive as $env:ARG_*, and every field of a row ends in a NUL.
function Write-Row([object[]] $Fields) {
    foreach ($field in $Fields) { [Console]::Out.Write("$field".Replace("`0", ' ') + "`0") }
}

function task_info {
    $system = Get-CimInstance -ClassName Win32_OperatingSystem
    $uptime = [long]([DateTime]::Now - $system.LastBootUpTime).TotalSeconds
    Write-Row $system.CSName, $system.Caption, $system.Version, $env:PROCESSOR_ARCHITECTURE, ([Environment]::UserName), $uptime
}

function task_addresses {
    foreach ($card in [Net.NetworkInformation.NetworkInterface]::GetAllNetworkInterfaces()) {
        foreach ($entry in $card.GetIPProperties().UnicastAddresses) {
            $address = $entry.Address.ToString()
            if ($address -notmatch '^(127\.|169\.254\.|::1$|fe80:)') { Write-Row $card.Name, $address }
        }
    }
}

function task_processes {
    foreach ($process in Get-CimInstance -ClassName Win32_Process) {
        $seconds = [long](($process.KernelModeTime + $process.UserModeTime) / [TimeSpan]::TicksPerSecond)
        Write-Row $process.ProcessId, $process.ParentProcessId, $process.Name, $process.WorkingSetSize, $seconds, $process.CommandLine
    }
}

function task_services {
    foreach ($service in Get-CimInstance -ClassName Win32_Service) {
        Write-Row $service.Name, "$($service.State)".ToLowerInvariant(), $service.DisplayName
    }
}

function task_logs {
    $filter = @{ LogName = 'System', 'Application' }
    if ($env:ARG_SOURCE) { $filter.LogName = $env:ARG_SOURCE; $null = Get-WinEvent -ListLog $env:ARG_SOURCE }
    if ($env:ARG_SINCE) { $filter.StartTime = [DateTime]::Now.AddSeconds(-[double]$env:ARG_SINCE) }
    if ($env:ARG_LEVEL -ne 'all') { $filter.Level = @{ error = 1, 2; warning = 1, 2, 3 }[$env:ARG_LEVEL] }
    try { $entries = @(Get-WinEvent -FilterHashtable $filter -MaxEvents $env:ARG_LIMIT) } catch {
        if ($_.FullyQualifiedErrorId -like 'NoMatchingEventsFound*') { return }
        throw
    }
    [Array]::Reverse($entries)
    foreach ($entry in $entries) {
        $level = ('info', 'critical', 'error', 'warning', 'info', 'verbose')[$entry.Level]
        $time = $entry.TimeCreated.ToUniversalTime().ToString('s')
        Write-Row "${time}Z $level $($entry.ProviderName)[$($entry.Id)]: $($entry.Message)"
    }
}

# Windows keeps no load average. The number of processors that are busy now is the nearest thing.
function task_resources {
    $system = Get-CimInstance -ClassName Win32_OperatingSystem
    $disk = Get-CimInstance -ClassName Win32_LogicalDisk | Where-Object { $_.DeviceID -eq $system.SystemDrive }
    $percent = (Get-CimInstance -ClassName Win32_Processor | Measure-Object -Property LoadPercentage -Average).Average
    $count = [Environment]::ProcessorCount
    $load = [Math]::Round($percent * $count / 100, 2)
    Write-Row ($system.TotalVisibleMemorySize * 1KB), ($system.FreePhysicalMemory * 1KB), $count, $load, $disk.Size, $disk.FreeSpace
}

function Get-Hive {
    $hive, $below = $env:ARG_KEY.Split([char[]]'\', 2)
    $hive = $hive.TrimEnd([char]':').ToUpperInvariant()
    $full = @{ HKLM = 'HKEY_LOCAL_MACHINE'; HKCU = 'HKEY_CURRENT_USER'; HKCR = 'HKEY_CLASSES_ROOT'; HKU = 'HKEY_USERS' }[$hive]
    if ($full) { $hive = $full }
    (Get-Item -LiteralPath "Registry::$hive"), "$below"
}

$Kinds = @{ string = 'String'; expand_string = 'ExpandString'; multi_string = 'MultiString'; dword = 'DWord'; qword = 'QWord'; binary = 'Binary' }

function task_registry_read {
    $hive, $below = Get-Hive
    $key = $hive.OpenSubKey($below)
    if ($null -eq $key) { throw "There is no key $env:ARG_KEY." }
    foreach ($name in $key.GetValueNames()) {
        $kind = "$($key.GetValueKind($name))"
        $value = $key.GetValue($name, $null, [Microsoft.Win32.RegistryValueOptions]::DoNotExpandEnvironmentNames)
        $text = if ($value -is [byte[]]) { [BitConverter]::ToString($value).Replace('-', '').ToLowerInvariant() }
            elseif ($value -is [int]) { [BitConverter]::ToUInt32([BitConverter]::GetBytes($value), 0) }
            elseif ($value -is [long]) { [BitConverter]::ToUInt64([BitConverter]::GetBytes($value), 0) }
            else { $value -join "`n" }
        $type = @($Kinds.Keys).Where({ $Kinds[$_] -eq $kind })
        Write-Row $name, $(if ($type.Count -gt 0) { $type[0] } else { 'binary' }), $text
    }
    foreach ($name in $key.GetSubKeyNames()) { Write-Row $name, 'key', '' }
}

function task_registry_write {
    $text = "$env:ARG_VALUE"
    $base = if ($text -match '^0x') { 16 } else { 10 }
    try {
        switch ($env:ARG_TYPE) {
            'dword' { $value = [BitConverter]::ToInt32([BitConverter]::GetBytes([Convert]::ToUInt32($text, $base)), 0) }
            'qword' { $value = [BitConverter]::ToInt64([BitConverter]::GetBytes([Convert]::ToUInt64($text, $base)), 0) }
            'binary' { $value = [byte[]]@(for ($at = 0; $at -lt $text.Length; $at += 2) { [Convert]::ToByte($text.Substring($at, 2), 16) }) }
            'multi_string' { $value = [string[]]@($text -split '\r?\n' -ne '') }
            default { $value = $text }
        }
    } catch { throw "The value is not a $env:ARG_TYPE. Write a number from 0 up, in decimal or 0x hex, and binary as pairs of hex digits." }
    $hive, $below = Get-Hive
    $key = $hive.CreateSubKey($below)
    $key.SetValue("$env:ARG_NAME", $value, [Microsoft.Win32.RegistryValueKind]$Kinds[$env:ARG_TYPE])
    $key.Close()
}

function Get-FullPath {
    $variable = [regex]::Match($env:ARG_PATH, '^%[\w()]+%').Value
    $path = [Environment]::ExpandEnvironmentVariables($variable) + $env:ARG_PATH.Substring($variable.Length)
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($path)
}

function Get-Entry {
    $path = Get-FullPath
    if ([IO.Directory]::Exists($path)) { [IO.DirectoryInfo]::new($path) } elseif ([IO.File]::Exists($path)) { [IO.FileInfo]::new($path) }
}

function Test-Link($Entry) { $Entry.Attributes.HasFlag([IO.FileAttributes]::ReparsePoint) }

function Write-Entry($Entry, [string] $Name) {
    $type = if (Test-Link $Entry) { 'link' } elseif ($Entry -is [IO.DirectoryInfo]) { 'folder' } else { 'file' }
    $bytes = if ($Entry -is [IO.FileInfo]) { $Entry.Length } else { 0 }
    $modified = [long][Math]::Floor(($Entry.LastWriteTimeUtc - [DateTime]::new(1970, 1, 1)).TotalSeconds)
    Write-Row $Name, $type, $bytes, $modified, $Entry.Attributes
}

function task_file_stat {
    $entry = Get-Entry
    if ($entry) { Write-Entry $entry $entry.FullName }
}

function task_file_list {
    $folder = Get-Entry
    if ($folder -isnot [IO.DirectoryInfo]) { throw "$env:ARG_PATH is not a folder." }
    foreach ($entry in $folder.GetFileSystemInfos()) { Write-Entry $entry $entry.Name }
}

function task_file_mkdir { [void][IO.Directory]::CreateDirectory((Get-FullPath)) }

# Remove-Item in Windows PowerShell would follow a junction out of the folder.
function Remove-Entry($Entry) {
    if (-not (Test-Link $Entry)) {
        if ($Entry -is [IO.DirectoryInfo]) { foreach ($inner in $Entry.GetFileSystemInfos()) { Remove-Entry $inner } }
        if ($Entry.Attributes.HasFlag([IO.FileAttributes]::ReadOnly)) { $Entry.Attributes = 'Normal' }
    }
    $Entry.Delete()
}

function task_file_delete {
    $entry = Get-Entry
    if (-not $entry) { return }
    if ($entry -is [IO.DirectoryInfo] -and -not (Test-Link $entry)) {
        $slash = [IO.Path]::DirectorySeparatorChar
        if (-not $entry.Parent -or "$env:USERPROFILE$slash".StartsWith($entry.FullName.TrimEnd($slash) + $slash, [StringComparison]::OrdinalIgnoreCase)) {
            throw "$env:ARG_PATH is a drive or holds the home folder, so it is not deleted."
        }
        if (-not $env:ARG_RECURSIVE -and $entry.GetFileSystemInfos()) { throw "$env:ARG_PATH is not empty. Add `"recursive`" to delete what it holds." }
    }
    Remove-Entry $entry
}
