import { createApp } from "vue";
import { createRouter, createWebHistory } from "vue-router";

const Home = {
  data: () => ({ products: [] }),
  async created() {
    this.products = await (await fetch("/api/products")).json();
  },
  template: `<ul><li v-for="id in products"><router-link :to="'/product/' + id">Product {{ id }}</router-link></li></ul>`,
};

const routes = [
  { path: "/", component: Home },
  { path: "/about", component: { template: `<a href="https://maker.example/">Our maker</a>` } },
  { path: "/product/:id", component: () => import("./product.js") },
];

createApp({
  template: `
    <header><router-link to="/">Shop</router-link></header>
    <main><router-view /></main>
    <footer><router-link to="/about">About</router-link></footer>`,
})
  .use(createRouter({ history: createWebHistory(), routes }))
  .mount("#app");
