// A library that the game loads from memory.
namespace Mods
{
    public class Dragon : Game.Node
    {
        public static int Hatched;

        public Dragon() : base("Dragon") => Hatched++;
    }
}
