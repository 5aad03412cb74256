package poolchaos.reader;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import javax.naming.CompositeName;
import javax.naming.Reference;
import javax.naming.StringRefAddr;
import javax.naming.spi.ObjectFactory;
import org.json.JSONArray;
import org.json.JSONObject;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.FileSystemResource;

/** For applications without Spring Boot: reads their files, and makes their pools. */
final class Declared {
  private Declared() {}

  static JSONObject answer(JSONObject request) throws Exception {
    JSONObject answer = new JSONObject();
    for (Object file : request.optJSONArray("load", new JSONArray())) {
      answer.append("loaded", load(file.toString()));
    }
    for (Object each : request.optJSONArray("make", new JSONArray())) {
      JSONObject pool = (JSONObject) each;
      answer.append("made", new Pools(new JSONArray().put(pool.get("class"))).held(make(pool)));
    }
    return request.has("quarkus")
        ? answer.put("quarkus", QuarkusKeys.in(request.getJSONArray("quarkus")))
        : answer;
  }

  private static JSONObject load(String file) {
    PropertySourceLoader loader =
        file.endsWith(".properties")
            ? new PropertiesPropertySourceLoader()
            : new YamlPropertySourceLoader();
    JSONArray properties = new JSONArray();
    try {
      for (PropertySource<?> source : loader.load(file, new FileSystemResource(file))) {
        for (String key : ((EnumerablePropertySource<?>) source).getPropertyNames()) {
          TextResourceOrigin origin = (TextResourceOrigin) OriginLookup.getOrigin(source, key);
          properties.put(
              new JSONObject()
                  .put("key", key)
                  .put("text", String.valueOf(source.getProperty(key)))
                  .put("line", origin == null ? 0 : origin.getLocation().getLine() + 1));
        }
      }
    } catch (Exception failure) {
      return new JSONObject().put("failure", failure.toString());
    }
    return new JSONObject().put("properties", properties);
  }

  /** By the very code that the application would use, since each way ignores other names. */
  private static Object make(JSONObject pool) throws Exception {
    Class<?> type = Class.forName(pool.getString("class"));
    Map<String, Object> values = pool.getJSONObject("values").toMap();
    String by = pool.getString("by");
    if (by.equals("setters")) {
      BeanWrapperImpl bean = new BeanWrapperImpl(type);
      values.forEach(
          (name, value) ->
              bean.setPropertyValue(name, value instanceof Map ? properties(value) : value));
      return bean.getWrappedInstance();
    }
    if (by.equals("prefixed")) {
      Object made = type.getConstructor().newInstance();
      // Druid has mended the spelling of this name.
      Method reader =
          Arrays.stream(type.getMethods())
              .filter(method -> method.getName().startsWith("configFromPrope"))
              .findFirst()
              .orElseThrow(NoSuchMethodException::new);
      reader.invoke(made, properties(values));
      return made;
    }
    Class<?> factory = Class.forName(pool.getString("factory"));
    if (by.equals("jndi")) {
      Reference reference = new Reference("javax.sql.DataSource");
      values.forEach((name, value) -> reference.add(new StringRefAddr(name, value.toString())));
      return ((ObjectFactory) factory.getConstructor().newInstance())
          .getObjectInstance(reference, new CompositeName("pool"), null, null);
    }
    return factory.isAssignableFrom(type)
        ? type.getConstructor(factory)
            .newInstance(factory.getConstructor(Properties.class).newInstance(properties(values)))
        : factory.getMethod("createDataSource", Properties.class).invoke(null, properties(values));
  }

  private static Properties properties(Object map) {
    Properties properties = new Properties();
    properties.putAll((Map<?, ?>) map);
    return properties;
  }
}
