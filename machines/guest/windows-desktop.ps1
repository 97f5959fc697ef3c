# Added to windows.ps1 for the tasks that run in the logged-on user's session. Windows PowerShell compiles C# 5.
Add-Type -TypeDefinition @'
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

public struct Bounds { public int Left, Top, Right, Bottom; }
public delegate bool Visitor(IntPtr window, IntPtr context);

public static class Desktop {
    public static List<object[]> Windows() {
        User32.SetProcessDPIAware();
        var rows = new List<object[]>();
        User32.EnumWindows((window, context) => {
            var title = new StringBuilder(1024);
            if (!User32.IsWindowVisible(window) || User32.GetWindowText(window, title, title.Capacity) == 0) return true;
            uint process;
            Bounds at;
            User32.GetWindowThreadProcessId(window, out process);
            User32.GetWindowRect(window, out at);
            int focused = window == User32.GetForegroundWindow() ? 1 : 0;
            rows.Add(new object[] { window.ToInt64(), title.ToString(), process, at.Left, at.Top, at.Right - at.Left, at.Bottom - at.Top, focused });
            return true;
        }, IntPtr.Zero);
        return rows;
    }

    // Only the process that gave the last input may hand over the foreground, so the mouse is moved by nothing first.
    public static bool Focus(long id) {
        const int Restore = 9;
        const uint Move = 1;
        var window = new IntPtr(id);
        if (User32.IsIconic(window)) User32.ShowWindow(window, Restore);
        User32.mouse_event(Move, 0, 0, 0, UIntPtr.Zero);
        User32.SetForegroundWindow(window);
        for (int look = 0; look < 20 && User32.GetForegroundWindow() != window; look++) System.Threading.Thread.Sleep(100);
        return User32.GetForegroundWindow() == window;
    }

    public static object[] Size() {
        User32.SetProcessDPIAware();
        return new object[] { User32.GetSystemMetrics(0), User32.GetSystemMetrics(1) };
    }
}

static class User32 {
    [DllImport("user32.dll")] public static extern bool SetProcessDPIAware();
    [DllImport("user32.dll")] public static extern bool EnumWindows(Visitor visitor, IntPtr context);
    [DllImport("user32.dll")] public static extern bool IsWindowVisible(IntPtr window);
    [DllImport("user32.dll")] public static extern bool IsIconic(IntPtr window);
    [DllImport("user32.dll", CharSet = CharSet.Unicode)] public static extern int GetWindowText(IntPtr window, StringBuilder text, int size);
    [DllImport("user32.dll")] public static extern uint GetWindowThreadProcessId(IntPtr window, out uint process);
    [DllImport("user32.dll")] public static extern bool GetWindowRect(IntPtr window, out Bounds bounds);
    [DllImport("user32.dll")] public static extern IntPtr GetForegroundWindow();
    [DllImport("user32.dll")] public static extern bool SetForegroundWindow(IntPtr window);
    [DllImport("user32.dll")] public static extern bool ShowWindow(IntPtr window, int command);
    [DllImport("user32.dll")] public static extern void mouse_event(uint flags, uint x, uint y, uint data, UIntPtr extra);
    [DllImport("user32.dll")] public static extern int GetSystemMetrics(int index);
}
'@

function task_windows { foreach ($window in [Desktop]::Windows()) { Write-Row $window } }

function task_resolution { Write-Row ([Desktop]::Size()) }

function task_focus {
    if (-not [Desktop]::Focus($env:ARG_WINDOW)) { throw 'The window did not take the focus. The screen may be locked.' }
}
