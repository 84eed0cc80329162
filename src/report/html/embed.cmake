# cmake -Dpage=NAME -Dbundle=FOLDER -P embed.cmake: writes the folder's script and styles as C++ strings.
file(READ ${bundle}/main.js script)
file(READ ${bundle}/main.css styles)
file(WRITE ${bundle}/assets.cpp "#include \"report/html/page.h\"
const whittle::html::Assets whittle::html::${page}_assets{
    \"${page}\", R\"embedded(${script})embedded\", R\"embedded(${styles})embedded\"};
")
