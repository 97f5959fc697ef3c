// A desktop of four windows: two with a title, one without, and one hidden. The focus is kept in a file.
static class User32 {
    static readonly string[] Titles = { "Acme Setup – Welcome", "Acme Help", "", "Hidden" };
    static readonly string FocusFile = Environment.GetEnvironmentVariable("STAND_IN") + "/focus";

    public static bool SetProcessDPIAware() => true;
    public static bool EnumWindows(Visitor visit, IntPtr context) => visit(1, context) && visit(2, context) && visit(3, context) && visit(4, context);
    public static bool IsWindowVisible(IntPtr window) => window != 4;
    public static bool IsIconic(IntPtr window) => false;
    public static int GetWindowText(IntPtr window, StringBuilder text, int size) => text.Append(Titles[window - 1]).Length;
    public static uint GetWindowThreadProcessId(IntPtr window, out uint process) => process = 4242;
    public static bool GetWindowRect(IntPtr window, out Bounds at) { at = new Bounds { Left = 10, Top = 20, Right = 310, Bottom = 220 }; return true; }
    public static IntPtr GetForegroundWindow() => System.IO.File.Exists(FocusFile) ? int.Parse(System.IO.File.ReadAllText(FocusFile)) : 1;
    public static bool SetForegroundWindow(IntPtr window) { System.IO.File.WriteAllText(FocusFile, window.ToString()); return true; }
    public static bool ShowWindow(IntPtr window, int command) => true;
    public static void mouse_event(uint flags, uint x, uint y, uint data, UIntPtr extra) { }
    public static int GetSystemMetrics(int index) => index == 0 ? 1280 : 800;
}
